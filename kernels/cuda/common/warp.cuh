// Sums of whole numbers over a warp, all of whose lanes call together.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

inline constexpr unsigned kAllLanes = ~0U;

template <class Count>
__device__ Count warp_sum(Count mine) {
#pragma unroll
  for (int step = 1; step < kWarp; step *= 2) mine += __shfl_xor_sync(kAllLanes, mine, step);
  return mine;
}

#if __CUDA_ARCH__ >= 800
__device__ inline uint32_t warp_sum(uint32_t mine) { return __reduce_add_sync(kAllLanes, mine); }
#endif

template <class Count>
__device__ Count sum_of_earlier_lanes(Count mine) {
  Count total = mine;
#pragma unroll
  for (int step = 1; step < kWarp; step *= 2) {
    const Count earlier = __shfl_up_sync(kAllLanes, total, step);
    if (threadIdx.x % kWarp >= step) total += earlier;
  }
  return total - mine;
}

}  // namespace kjudge::kernels
