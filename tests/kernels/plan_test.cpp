// Launch plans are plain host code, so their promises are checked here for any GPU.
#include <random>

#include "cpu/simd.hpp"
#include "cuda/divider.hpp"
#include "cuda/pairwise_distance_plan.hpp"
#include "cuda/robust_scale_gate_plan.hpp"
#include "cuda/softmax2d_plan.hpp"
#include "helpers.hpp"

namespace kjudge::testing {
namespace {

using namespace kernels;

class Plans : public ::testing::Test {
 protected:
  static constexpr int kRounds = 20000;

  /// From 1 to 2^bits, with every magnitude as likely.
  int64_t size(uint64_t bits) {
    return 1 + static_cast<int64_t>(random_() % (uint64_t{1} << (random_() % (bits + 1))));
  }

 private:
  std::mt19937_64 random_{test_seed()};
};

TEST_F(Plans, TheDividerIsExact) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t narrow = size(30);
    const int64_t wide = size(62);
    for (const int64_t value : {int64_t{0}, narrow - 1, narrow, size(30), int64_t{INT32_MAX}}) {
      ASSERT_EQ(Divider<uint32_t>(narrow).quotient(static_cast<uint32_t>(value)), value / narrow);
    }
    for (const int64_t value : {wide - 1, wide, size(62), INT64_MAX}) {
      ASSERT_EQ(Divider<uint64_t>(wide).quotient(static_cast<uint64_t>(value)), value / wide);
    }
  }
}

TEST_F(Plans, SoftmaxTilesCoverEveryChannelInWholeWarps) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t channels = size(32);
    const int64_t plane = size(24);
    const SoftmaxPlan plan = plan_softmax(channels, plane);
    SCOPED_TRACE(::testing::Message() << channels << " channels, plane " << plane);
    ASSERT_EQ(plane % plan.width, 0);
    ASSERT_EQ(plan.threads() % kWarp, 0);
    ASSERT_LE(plan.threads(), SoftmaxPlan::kMostThreads);
    ASSERT_TRUE(plan.slices == 1 || plan.lanes <= kWarp);
    ASSERT_EQ(divide_up(channels, plan.channels_per_part()), plan.parts);
  }
}

TEST_F(Plans, DistancePartsCoverEveryRow) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t length = size(34);
    const DistancePlan plan = plan_distance(size(24), length);
    ASSERT_EQ(length % plan.width, 0);
    ASSERT_EQ(DistancePlan::kThreads % plan.threads_per_row, 0);
    ASSERT_EQ(divide_up(length / plan.width, plan.packs_per_part), plan.parts);
    ASSERT_LE(plan.parts, 65535);
  }
}

TEST_F(Plans, GateBlocksAreAllResidentAndCoverTheTensor) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t elements = size(34);
    const auto processors = static_cast<int>(size(8));
    const int64_t cache_bytes = size(18);
    const GatePlan plan = plan_gate(elements, processors, cache_bytes);
    ASSERT_LE(plan.blocks, processors);
    ASSERT_GE(plan.blocks * plan.packs_per_block, elements / 4);
    ASSERT_LE(int64_t{16} * plan.cached_packs, cache_bytes);
  }
}

TEST(HostExp, IsWithinTwoRoundings) {
  for (int step = 0; step < 87000; ++step) {
    const float x = -0.001F * static_cast<float>(step);
    ASSERT_NEAR(exp_nonpositive(x) / std::exp(static_cast<double>(x)), 1, 0x1p-23) << x;
  }
  EXPECT_EQ(exp_nonpositive(-INFINITY), 0);
  EXPECT_TRUE(std::isnan(exp_nonpositive(NAN)));
}

}  // namespace
}  // namespace kjudge::testing
