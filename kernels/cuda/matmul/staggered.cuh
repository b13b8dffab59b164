// Reading a in place when K is not a multiple of 8, so that its rows start anywhere in a vector.
//
// The copy engine only reads from the start of a vector. But every eighth row starts at the same
// place in one, so a is described as eight matrices, its phases. Each is a little wider than a:
//
//   K = 19     vectors:  |        |        |        |        |        |
//   row 0, in phase 0:    xxxxxxxx xxxxxxxx xxx
//   row 1, in phase 1:                      ...xxxxx xxxxxxxx xxxxxx       (a lead of 3)
//
// A step copies a window of 72 halves from each row. The consumers skip the lead as they load their
// 64 terms to registers, and wgmma takes them from there. Rows of 144 bytes need no swizzle: eight
// of them start in different banks.
#pragma once

#include "cuda/common/outbox.cuh"
#include "cuda/matmul/plan.hpp"

namespace kjudge::kernels::matmul {

/// The halves between the start of a row's first window and the start of the row.
KJ_PORTABLE inline int lead_of(int row, const Shape& shape) {
  return static_cast<int>(row * shape.k % kPhases);
}

/// a must have a row in each phase.
inline bool describe_phases(CUtensorMap* maps, const uint16_t* a, const Shape& shape) {
  for (int phase = 0; phase < kPhases; ++phase) {
    const int lead = lead_of(phase, shape);
    const Matrices rows{.data = a + phase * shape.k - lead,
                        .rows = divide_up(shape.m - phase, kPhases),
                        .columns = lead + shape.k,
                        .pitch = kPhases * shape.k};
    if (!describe(maps[phase], rows, kStaggeredRows / kPhases, kWindowColumns)) return false;
  }
  return true;
}

/// Where the window of a tile's row lies in a stage, which holds them phase after phase.
__device__ inline int window_offset(int row) {
  return (row % kPhases * (kStaggeredRows / kPhases) + row / kPhases) * kWindowRowBytes;
}

/// Starts to copy a tile's windows to the shared address `windows`.
__device__ inline void load_windows(uint32_t windows, const CUtensorMap* maps, Corner from,
                                    MBarrier& landed) {
#pragma unroll
  for (int phase = 0; phase < kPhases; ++phase)
    load_panel(windows + window_offset(phase), maps[phase], {from.row / kPhases, from.column},
               landed);
}

/// The row of a tile that a consumer warp has as `row` of its fragment. The upper eight are even
/// rows, 8 apart, and the lower eight are the rows after those.
__device__ constexpr int staggered_row(int warp, int row) {
  return warp / 4 * kWgmmaRows + warp % 4 * 2 + (row % 8 * kPhases + row / 8);
}

/// Loads a warp's rows from the windows of a stage.
class WindowReader {
 public:
  __device__ WindowReader(int warp, const Shape& shape) {
    const auto first_pair = [&](int row) {
      return window_offset(row) + (lead_of(row, shape) / 2 + lane_index() % 4) * kPairBytes;
    };
    const int row = staggered_row(warp, lane_index() / 4);
    upper_ = first_pair(row);
    lower_ = first_pair(row + 1);
    odd_bits_ = static_cast<int>(shape.k % 2) * 16;
  }

  __device__ HalfPanel read(uint32_t windows) const {
    HalfPanel halves;
#pragma unroll
    for (int i = 0; i < kPanelColumns / 8; ++i) {
      const uint32_t vector = windows + i * kVectorBytes;
      uint32_t* pairs = halves.at[i / 2].pairs + i % 2 * 2;
      pairs[0] = load_pair(vector + upper_);
      // Only an odd row can have an odd lead, and then each pair straddles two words.
      pairs[1] = __funnelshift_r(load_pair(vector + lower_),
                                 load_pair(vector + lower_ + kPairBytes), odd_bits_);
    }
    return halves;
  }

 private:
  static constexpr int kPairBytes = 2 * kHalfBytes;

  __device__ static uint32_t load_pair(uint32_t address) {
    uint32_t pair;
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(pair) : "r"(address) : "memory");
    return pair;
  }

  int upper_;
  int lower_;
  int odd_bits_;
};

/// As round_panel, but a pair is one column of a lane's two rows, which are neighbours in the tile.
template <class T, int Columns>
__device__ HalfPanel round_for_transpose(const Fragment<Columns>& sums, int panel) {
  Fragment<kPanelColumns> swapped;
#pragma unroll
  for (int i = 0; i < swapped.kSize; ++i)
    swapped.at[i] = sums.at[panel * swapped.kSize + i / 4 * 4 + i % 2 * 2 + swapped.half(i)];
  return round_panel<T>(swapped, 0);
}

/// Stores a warpgroup's 64 x 64 of those as the rows of their transpose, in the panel at `address`.
/// All four warps call, and each may then read any of it until its next call.
__device__ inline void transpose_into(uint32_t address, const HalfPanel& halves, int warp) {
  const auto meet_warpgroup = [&] {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + warp / 4), "n"(kWarpgroup) : "memory");
  };
  const int column = staggered_row(warp % 4, lane_index() / 4);
  meet_warpgroup();
#pragma unroll
  for (int i = 0; i < kPanelColumns / 4; ++i) {
    const uint32_t first = address + panel_offset(lane_index() % 4 * 2 + i % 2, column);
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(first + i / 2 * kSwizzleBytes),
                 "r"(halves.at[i / 4].pairs[i % 4])
                 : "memory");
  }
  meet_warpgroup();
}

}  // namespace kjudge::kernels::matmul
