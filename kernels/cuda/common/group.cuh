// Reductions over the group of threads that shares a row.
#pragma once

#include "cuda/common/warp.cuh"

namespace kjudge::kernels {

/// A thread's place in a block whose threads form groups, each of which takes a row at a time.
/// A group is a power of two of lanes within a warp, or else the whole block.
struct Group {
  int index;
  int lane;
  int count;  ///< of groups in the block

  __device__ explicit Group(int threads) {
    const int log_threads = __ffs(threads) - 1;
    index = threads > kWarp ? 0 : threadIdx.x >> log_threads;
    lane = threadIdx.x - index * threads;
    count = threads > kWarp ? 1 : blockDim.x >> log_threads;
  }
};

/// Combines the values of a group in a fixed order, and gives the result to each of its threads.
/// All the threads of the block call together.
///
/// A block's warps meet in shared memory behind a single barrier. Two calls in a row must name
/// different Buffers, or a fast warp would overwrite what a slow one has yet to read.
template <int Buffer, class Combine>
__device__ float reduce_group(float value, int threads, float neutral, Combine combine) {
  const auto across_lanes = [&](int lanes) {
#pragma unroll
    for (int step = 1; step < kWarp; step *= 2) {
      if (step >= lanes) break;
      value = combine(value, __shfl_xor_sync(kAllLanes, value, step));
    }
  };
  across_lanes(threads);
  if (threads <= kWarp) return value;
  __shared__ float by_warp[kWarp];
  const int lane = threadIdx.x % kWarp;
  if (lane == 0) by_warp[threadIdx.x / kWarp] = value;
  __syncthreads();
  value = lane < threads / kWarp ? by_warp[lane] : neutral;
  across_lanes(kWarp);
  return value;
}

template <int Buffer = 0>
__device__ float group_sum(float value, int threads) {
  return reduce_group<Buffer>(value, threads, 0, [](float a, float b) { return a + b; });
}

/// Ignores NaN, as fmaxf does.
template <int Buffer = 0>
__device__ float group_max(float value, int threads) {
  return reduce_group<Buffer>(value, threads, -INFINITY,
                              [](float a, float b) { return fmaxf(a, b); });
}

}  // namespace kjudge::kernels
