// The small passes before and after a matrix product.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/common/pack.cuh"
#include "cuda/matmul/plan.hpp"

namespace kjudge::kernels::matmul {

constexpr int kPassThreads = 256;

/// Copies the rows of a and then of w to `padded`, filling each with zeros up to padded_k.
/// A thread writes one vector.
static __global__ void __launch_bounds__(kPassThreads)
    pad_rows(const uint16_t* __restrict__ a, const uint16_t* __restrict__ w,
             uint16_t* __restrict__ padded, Shape shape) {
  let_next_kernel_start();
  constexpr int kWidth = kPerVector<uint16_t>;
  const int64_t first = (int64_t{blockIdx.x} * kPassThreads + threadIdx.x) * kWidth;
  const int64_t row = first / shape.padded_k();
  const int64_t term = first - row * shape.padded_k();
  if (row >= shape.m + shape.n) return;
  const uint16_t* from = row < shape.m ? a + row * shape.k : w + (row - shape.m) * shape.k;
  Vector<uint16_t> vector;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) vector.at[i] = term + i < shape.k ? from[term + i] : 0;
  store(padded + first, vector);
}

/// Adds the splits' partial sums in a fixed order, which atomics would not, so that the same input
/// gives the same bits. A thread takes four neighbours. `shape` is as the plan has turned it.
template <class T>
__global__ void __launch_bounds__(kPassThreads)
    add_splits(const float* partials, T* y, Shape shape, Plan plan) {
  // Where y is transposed, a warp takes 16 rows of 8 sums, and so reads and writes whole sectors.
  const uint32_t pitch = plan.partial_pitch(), rows = shape.m;
  const uint32_t strip = plan.transposed() ? 8 : pitch;
  const uint32_t index = (blockIdx.x * kPassThreads + threadIdx.x) * 4;
  const int64_t row = index / strip % rows, column = index / strip / rows * strip + index % strip;
  const uint32_t first = row * pitch + column;
  wait_for_earlier_kernel();
  if (column >= shape.n) return;
  Pack<float, 4> total{};
#pragma unroll 8
  for (int split = 0; split < plan.splits; ++split) {
    const auto part = load<Pack<float, 4>>(partials + split * shape.m * pitch + first);
#pragma unroll
    for (int i = 0; i < 4; ++i) total.at[i] += part.at[i];
  }
  const Pack<T, 4> rounded = narrow<T>(total);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int64_t at =
        plan.transposed() ? (column + i) * shape.m + row : row * shape.n + column + i;
    if (column + i < shape.n) y[at] = rounded.at[i];
  }
}

}  // namespace kjudge::kernels::matmul
