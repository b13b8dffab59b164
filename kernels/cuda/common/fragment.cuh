// How the tensor cores spread a matrix of 16 rows over a warp's registers. mma and wgmma agree.
//
// Four neighbouring lanes, a quad, share two rows that lie 8 apart. Of every 8 columns a lane
// holds two neighbours in its upper row, and then the same two in its lower row:
//
//              columns 0 1   2 3   4 5   6 7     8 9  ...
//   row 0        lane 0: [0] [1]   lanes 1 to 3  lane 0: [4] [5]
//   row 8        lane 0: [2] [3]   lanes 1 to 3  lane 0: [6] [7]
#pragma once

#include "cuda/common/pack.cuh"

namespace kjudge::kernels {

inline constexpr int kFragmentRows = 16;
/// The terms that one tensor core instruction adds to each sum.
inline constexpr int kMmaDepth = 16;

__device__ inline int lane_index() { return threadIdx.x % kWarp; }

/// A lane's part of 16 x Columns sums. Index it with constants only, or it leaves the registers.
template <int Columns>
struct Fragment {
  static constexpr int kSize = Columns / 2;
  float at[kSize];

  /// 0 if at[i] is in the lane's upper row, and 1 if in its lower.
  __device__ static constexpr int half(int i) { return i / 2 % 2; }
  __device__ static int row(int i) { return lane_index() / 4 + 8 * half(i); }
  __device__ static int column(int i) { return lane_index() % 4 * 2 + (i / 4 * 8 + i % 2); }
};

/// A lane's part of 16 x 16 halves, two to a register: the left operand of one instruction.
struct Operand {
  uint32_t pairs[4];
};

/// Rounds 16 columns of sums, from column 16 * step on. No value changes lanes, so one product's
/// result can feed the next straight from the registers.
template <class T, int Columns>
__device__ Operand to_operand(const Fragment<Columns>& sums, int step) {
  Pack<float, 8> wide;
#pragma unroll
  for (int i = 0; i < 8; ++i) wide.at[i] = sums.at[8 * step + i];
  return same_bits<Operand>(narrow<T>(wide));
}

/// Stores as T those of a warp's sums that lie within `rows` and `columns` of `first`. If `pitch`
/// is even, `columns` must be too.
template <class T, int Columns>
__device__ void store_fragment(const Fragment<Columns>& sums, T* first, int64_t pitch, int64_t rows,
                               int64_t columns) {
#pragma unroll
  for (int i = 0; i < sums.kSize; i += 2) {
    if (sums.row(i) >= rows || sums.column(i) >= columns) continue;
    const Pack<T, 2> pair = narrow<T, 2>({{sums.at[i], sums.at[i + 1]}});
    T* to = first + sums.row(i) * pitch + sums.column(i);
    if (pitch % 2 == 0) {
      store(to, pair);
    } else {
      to[0] = pair.at[0];
      if (sums.column(i + 1) < columns) to[1] = pair.at[1];
    }
  }
}

/// As kj::with_dtype, for a task that has no float32 form.
template <class Body>
auto with_half_type(const kj_call* call, Body body) {
  if (call->inputs[0].dtype == KJ_FLOAT16) return body(kj::float16());
  return body(kj::bfloat16());
}

}  // namespace kjudge::kernels
