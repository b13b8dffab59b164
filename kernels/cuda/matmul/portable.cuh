// The matrix product for any GPU. A block takes a tile of 128 x 128, and each of its eight warps
// 32 x 64 of that. While they multiply one step's panels, the next step's are on their way.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/common/mma.cuh"
#include "cuda/matmul/plan.hpp"

namespace kjudge::kernels::matmul {

constexpr int kPortableTile = 128;
constexpr int kPortableThreads = 256;

/// Two stages make 64 KiB, which is all that Turing has.
struct PortableStage {
  char a[kPortableTile * kPanelRowBytes];
  char w[kPortableTile * kPanelRowBytes];
};

template <class T>
__global__ void __launch_bounds__(kPortableThreads)
    multiply_portably(const uint16_t* a, const uint16_t* w, T* y, Shape shape) {
  constexpr int kWarpFragments = 2, kWarpColumns = 64;
  extern __shared__ __align__(kVectorBytes) PortableStage stages[];
  const int64_t across = divide_up(shape.n, kPortableTile), pitch = shape.padded_k();
  const int64_t top = blockIdx.x / across * kPortableTile;
  const int64_t left = blockIdx.x % across * kPortableTile;
  const int warp = threadIdx.x / kWarp;
  const int row = warp / 2 * kWarpFragments * kFragmentRows, column = warp % 2 * kWarpColumns;

  const auto start_copies = [&](int64_t step) {
    const int64_t term = step * kPanelColumns;
    start_panel_copy<kPortableTile, kPortableThreads>(
        stages[step % 2].a, {a + top * pitch + term, pitch, shape.m - top, pitch - term});
    start_panel_copy<kPortableTile, kPortableThreads>(
        stages[step % 2].w, {w + left * pitch + term, pitch, shape.n - left, pitch - term});
  };
  Fragment<kWarpColumns> sums[kWarpFragments] = {};
  start_copies(0);
  for (int64_t step = 0; step < shape.steps(); ++step) {
    finish_panel_copies();  // and every warp has left the stage that is filled next
    if (step + 1 < shape.steps()) start_copies(step + 1);
    const PortableStage& stage = stages[step % 2];
#pragma unroll
    for (int term = 0; term < kPanelColumns; term += kMmaDepth) {
      const Operand upper = load_operand(stage.a, row, term);
      const Operand lower = load_operand(stage.a, row + kFragmentRows, term);
#pragma unroll
      for (int j = 0; j < kWarpColumns; j += kFragmentRows) {
        const Operand right = load_operand(stage.w, column + j, term);
        multiply_transposed<T>(sums[0], j, upper, right);
        multiply_transposed<T>(sums[1], j, lower, right);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kWarpFragments; ++i) {
    const int64_t m = top + row + i * kFragmentRows, n = left + column;
    store_fragment(sums[i], y + m * shape.n + n, shape.n, shape.m - m, shape.n - n);
  }
}

template <class T>
void launch_portable(cudaStream_t stream, const uint16_t* a, const uint16_t* w, T* y,
                     const Shape& shape) {
  Launch{.blocks = grid_for(shape.m, kPortableTile) * grid_for(shape.n, kPortableTile),
         .threads = kPortableThreads,
         .shared_bytes = 2 * sizeof(PortableStage)}(stream, multiply_portably<T>, a, w, y, shape);
}

}  // namespace kjudge::kernels::matmul
