// What the launch plans share. Plans are plain host code, so they are tested without a GPU.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "support/portable.hpp"

namespace kjudge::kernels {

inline constexpr int kWarp = 32;

/// The floats in the widest access, up to 16 bytes, that rows of this length keep aligned.
constexpr int pack_width(int64_t row_length) {
  if (row_length % 4 == 0) return 4;
  return row_length % 2 == 0 ? 2 : 1;
}

/// The least power of two that reaches `wanted`, within [least, most].
constexpr int power_of_two_for(int64_t wanted, int least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(wanted, least, most))));
}

/// Whether 32-bit indices will do, with room for the last block to overshoot.
constexpr bool fits_32_bits(int64_t elements) { return elements < INT32_MAX - (1 << 20); }

}  // namespace kjudge::kernels
