// Softmax of columns that threads hold in registers.
#pragma once

#include <cfloat>

#include "cuda/common/fast_math.cuh"
#include "cuda/common/pack.cuh"
#include "cuda/common/warp.cuh"

namespace kjudge::kernels::softmax {

/// What stands in for a channel that is not there.
template <int Width>
__device__ Pack<float, Width> no_values() {
  Pack<float, Width> pack;
#pragma unroll
  for (float& value : pack.at) value = -INFINITY;
  return pack;
}

/// Gives every thread the combination over all slices of its lane. `table` has a pack for each lane
/// of each warp.
template <int Width, class Combine>
__device__ void combine_slices(Pack<float, Width>& mine, Pack<float, Width>* table,
                               Combine combine) {
  const int lanes = blockDim.x;
  const int thread = threadIdx.y * lanes + threadIdx.x;
#pragma unroll 1
  for (int step = lanes; step < kWarp; step *= 2) {
#pragma unroll
    for (float& value : mine.at) value = combine(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  if (thread % kWarp < lanes) table[thread / kWarp * lanes + threadIdx.x] = mine;
  __syncthreads();
  mine = table[threadIdx.x];
#pragma unroll 2
  for (int warp = 1; warp < lanes * blockDim.y / kWarp; ++warp) {
    const Pack<float, Width> other = table[warp * lanes + threadIdx.x];
#pragma unroll
    for (int i = 0; i < Width; ++i) mine.at[i] = combine(mine.at[i], other.at[i]);
  }
}

/// The maximum starts finite, so that a slice that is all -inf sums to 0 and not to NaN. A whole
/// column of -inf still ends as 0 * (1 / 0), the NaN that the contract asks for.
template <int Width, int Depth>
__device__ void softmax_in_place(Pack<float, Width> (&values)[Depth], bool sliced) {
  extern __shared__ uint4 shared[];
  auto* tables = reinterpret_cast<Pack<float, Width>*>(shared);
  Pack<float, Width> largest;
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    largest.at[i] = -FLT_MAX;
#pragma unroll
    for (const auto& row : values) largest.at[i] = fmaxf(largest.at[i], row.at[i]);
  }
  if (sliced) combine_slices(largest, tables, [](float a, float b) { return fmaxf(a, b); });

  Pack<float, Width> sum = {};
#pragma unroll
  for (auto& row : values) {
#pragma unroll
    for (int i = 0; i < Width; ++i) sum.at[i] += row.at[i] = fast_exp(row.at[i] - largest.at[i]);
  }
  if (sliced)
    combine_slices(sum, tables + blockDim.x * blockDim.y, [](float a, float b) { return a + b; });

#pragma unroll
  for (int i = 0; i < Width; ++i) {
    const float scale = fast_inverse(sum.at[i]);
#pragma unroll
    for (auto& row : values) row.at[i] *= scale;
  }
}

}  // namespace kjudge::kernels::softmax
