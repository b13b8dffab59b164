// Launch plans are plain host code, so their promises are checked here for any GPU.
#include <array>
#include <random>

#include "cuda/common/divider.hpp"
#include "cuda/pairwise_distance/plan.hpp"
#include "cuda/robust_scale_gate/plan.hpp"
#include "cuda/softmax2d/plan.hpp"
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

  int element_bytes() { return random_() % 2 == 0 ? 2 : 4; }

  /// With the shared memory of Turing, of a consumer Ampere, of an A100 or of Hopper.
  Chip any_chip() {
    const int kib = std::array{64, 99, 163, 227}.at(random_() % 4);
    const bool hopper = kib > 64 && random_() % 2 == 0;
    return {static_cast<int>(size(9)), kib << 10, hopper, hopper ? 8 << random_() % 2 : 1};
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

TEST_F(Plans, SoftmaxRegistersCoverEveryChannelInWholeWarps) {
  for (int round = 0; round < kRounds; ++round) {
    const SoftmaxShape shape{size(10), size(10), size(32)};
    const int bytes = element_bytes();
    const std::optional<RegisterPlan> plan = plan_in_registers(shape, bytes);
    if (!plan) continue;
    SCOPED_TRACE(::testing::Message() << shape.channels << " channels, plane " << shape.plane);
    ASSERT_EQ(shape.plane % plan->width, 0);
    ASSERT_EQ(plan->lanes * plan->slices % kWarp, 0);
    ASSERT_LE(plan->lanes * plan->slices, RegisterPlan::kMostThreads);
    ASSERT_GE(plan->slices * plan->depth, shape.channels);
    ASSERT_LE(plan->slices * shape.plane * bytes, UINT32_MAX);
    ASSERT_TRUE(plan->slices == 1 ||
                (plan->lanes <= kWarp && plan->width * plan->depth == RegisterPlan::kMostValues));
  }
}

TEST_F(Plans, SoftmaxTilesCoverTheTensorAndFitTheChip) {
  for (int round = 0; round < kRounds; ++round) {
    const SoftmaxShape shape{size(8), size(32), size(32)};
    if (static_cast<double>(shape.images * shape.channels) * static_cast<double>(shape.plane) >
        0x1p36)
      continue;
    const Chip chip = any_chip();
    const TilePlan plan = plan_tiles(shape, element_bytes(), chip);
    SCOPED_TRACE(::testing::Message() << shape.channels << " channels, plane " << shape.plane);
    ASSERT_LE(plan.shared_bytes(), chip.shared_bytes);
    ASSERT_LE(plan.stacks * plan.parts, INT32_MAX);
    ASSERT_EQ(divide_up(shape.channels, plan.rows), plan.parts);
    ASSERT_EQ(divide_up(shape.plane - plan.halo, plan.columns), plan.across);
    ASSERT_EQ(plan.lanes() * plan.width, plan.columns + plan.halo);
    ASSERT_TRUE(plan.images == 1 || (plan.across == 1 && plan.parts == 1));
    ASSERT_TRUE(plan.staged || (plan.halo == 0 && plan.width > 1));
    if (plan.slices > 1 || plan.parts > 1 || plan.in_passes) {
      ASSERT_LE(plan.images * plan.slices * plan.lanes(), TilePlan::kThreads);
    }
    if (!plan.in_passes) {
      ASSERT_LE(plan.parts, chip.cluster_blocks);
    }
  }
}

TEST_F(Plans, DistanceThreadsCoverEveryRow) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t length = size(34);
    const int64_t rows = size(24);
    const int per_vector = kVectorBytes / element_bytes();
    const DistancePlan plan = plan_distance(rows, length, kVectorBytes / per_vector);
    SCOPED_TRACE(::testing::Message() << rows << " rows of " << length);
    ASSERT_EQ(plan.threads % plan.threads_per_row, 0);
    ASSERT_EQ(plan.threads % kWarp, 0);
    ASSERT_GE(plan.rows_per_block, 1);
    if (plan.kind == RowKind::kStaged) {
      ASSERT_LT(plan.rows_per_block * length + per_vector - 1,
                plan.threads * DistancePlan::kStagedLoads * per_vector);
    } else if (plan.kind == RowKind::kPlain) {
      ASSERT_LE(length, plan.threads_per_row * DistancePlan::kPlainLoads * per_vector);
    } else {
      ASSERT_GE(plan.threads_per_row, per_vector);
      ASSERT_EQ(divide_up(length / per_vector, plan.vectors_per_part), plan.parts);
      ASSERT_TRUE(plan.parts == 1 || (rows <= 65535 && plan.rows_per_block == 1));
    }
  }
}

TEST_F(Plans, GateBlocksAreAllResidentAndCoverTheTensor) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t elements = size(34);
    const int per_vector = kVectorBytes / element_bytes();
    Chip chip = any_chip();
    chip.shared_bytes -= 26 << 10;  // the selection's own
    const GatePlan plan = plan_gate(elements, kVectorBytes / per_vector, chip);
    ASSERT_LE(plan.blocks, std::min(chip.processors, GatePlan::kMostBlocks));
    ASSERT_TRUE(!plan.one_cluster || (chip.hopper && plan.blocks <= kPortableCluster));
    ASSERT_EQ(divide_up(elements / per_vector, plan.threads()), plan.rounds);
    ASSERT_LE(plan.shared_bytes(), chip.shared_bytes);
    ASSERT_TRUE(!plan.bracketed ||
                (plan.staged > per_vector && 2 * plan.outer_votes < plan.blocks));
  }
}

}  // namespace
}  // namespace kjudge::testing
