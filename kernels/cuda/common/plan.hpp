// What the launch plans share. Plans are plain host code, so they are tested without a GPU.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <kjudge_portable.h>

namespace kjudge::kernels {

inline constexpr int kWarp = 32;
/// The widest access. Every tensor starts at a multiple of it.
inline constexpr int kVectorBytes = 16;

/// A sector is the unit that memory moves. A write to part of a sector is slow.
inline constexpr int kSectorBytes = 32;

inline constexpr int kLineBytes = 128;

/// The most blocks in a cluster that a launch need not ask leave for.
inline constexpr int kPortableCluster = 8;
/// The most that any GPU allows with leave, by NVIDIA's documentation.
inline constexpr int kLargestCluster = 16;

/// What a plan may count on.
struct Chip {
  int processors = 1;
  int shared_bytes = 0;  ///< the most that one block may ask for
  /// Clusters and overlapped launches, which need code that was compiled for Hopper or later.
  bool hopper = false;
  int cluster_blocks = 1;  ///< the most in one cluster
};

KJ_PORTABLE constexpr int64_t round_up(int64_t count, int64_t step) {
  return divide_up(count, step) * step;
}

/// The bytes in the widest access that rows of this many bytes keep aligned.
constexpr int aligned_bytes(int64_t row_bytes) {
  return 1 << std::countr_zero(static_cast<uint64_t>(row_bytes | kVectorBytes));
}

/// The least power of two that reaches `wanted`, within [least, most].
constexpr int power_of_two_for(int64_t wanted, int least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(wanted, least, most))));
}

/// Whether 32-bit indices will do, with room for the last block to overshoot.
constexpr bool fits_32_bits(int64_t elements) { return elements < INT32_MAX - (1 << 20); }

}  // namespace kjudge::kernels
