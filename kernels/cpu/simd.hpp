// What the cpu kernels share: an exp that vectorises, and work cut into pieces for threads.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <kjudge_portable.h>

namespace kjudge::kernels {

/// Elements that a thread takes at a time: they fit in L2, and outweigh the hand-over.
inline constexpr int64_t kPiece = 16384;

/// Below this many elements, waking a second thread costs more than it saves.
inline constexpr int64_t kWorthThreads = 8 * kPiece;

/// Calls body(begin, end) over [0, count) in pieces of `step`. `elements` is the whole job's size.
template <class Body>
void in_pieces(int64_t count, int64_t step, int64_t elements, Body body) {
#pragma omp parallel for if (elements >= kWorthThreads)
  for (int64_t begin = 0; begin < count; begin += step) body(begin, std::min(count, begin + step));
}

/// exp(x) for x <= 0, to about one unit in the last place, without branches or tables.
/// It gives 0 below the normal range, and NaN for NaN.
inline float exp_nonpositive(float x) {
  constexpr float kLowest = -87.33F;
  constexpr float kRounder = 0x1.8p23F;      // adding this leaves an integer in the low bits
  constexpr float kLog2High = 0x1.62e4p-1F;  // short enough that n * kLog2High is exact
  constexpr float kLog2Low = 0x1.7f7d1cp-20F;
  const float shifted = x * 0x1.715476p0F + kRounder;
  const float n = shifted - kRounder;
  const float r = x - n * kLog2High - n * kLog2Low;  // x = n log 2 + r, with |r| <= 0.35
  const float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
  const float series = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * tail)));
  const auto power = std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127) << 23);
  return x < kLowest ? 0 : series * power;
}

}  // namespace kjudge::kernels
