// The arithmetic that the cpu device's kernels have in place of the GPU's.
#include <gtest/gtest.h>
#include <kjudge_dtypes.h>

#include <cmath>

#include "cpu/simd.hpp"

namespace kjudge::testing {
namespace {

using namespace kernels;

/// Every value survives the round trip, and every midpoint between neighbours goes to the even one.
template <class Half>
void expect_exact_conversions(uint16_t infinity, float one_step_above_one) {
  const auto value_of = [](int bits) -> float {
    return std::bit_cast<Half>(static_cast<uint16_t>(bits));
  };
  const auto bits_of = [](float value) -> int { return std::bit_cast<uint16_t>(Half(value)); };
  ASSERT_EQ(value_of(bits_of(1) + 1), one_step_above_one);
  for (int bits = 0; bits < infinity; ++bits) {
    const float value = value_of(bits);
    const float step =
        bits + 1 < infinity ? value_of(bits + 1) - value : value - value_of(bits - 1);
    const float middle = value + step / 2;
    ASSERT_GT(step, 0);
    ASSERT_EQ(bits_of(value), bits);
    ASSERT_EQ(bits_of(-value), bits | 0x8000);
    ASSERT_EQ(bits_of(std::nextafter(middle, 0.0F)), bits);
    ASSERT_EQ(bits_of(middle), bits + bits % 2);
    ASSERT_EQ(bits_of(std::nextafter(middle, INFINITY)), bits + 1);
  }
  EXPECT_EQ(value_of(bits_of(INFINITY)), INFINITY);
  EXPECT_TRUE(std::isnan(value_of(bits_of(std::bit_cast<float>(0x7F800001)))));
}

TEST(HostHalves, RoundToTheNearestEven) {
  expect_exact_conversions<kj::float16>(0x7C00, 1 + 0x1p-10F);
  expect_exact_conversions<kj::bfloat16>(0x7F80, 1 + 0x1p-7F);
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
