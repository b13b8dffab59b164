// Where the keys are split among blocks, each attends to its own as if they were all. The answer is
// then the mean of their results, weighted by each split's total weight.
#pragma once

#include "cuda/attention/online_softmax.cuh"
#include "cuda/common/launch.cuh"

namespace kjudge::kernels::attention {

/// The splits' results, in the workspace.
struct Partials {
  float* results;     ///< [splits, B * H * S, D]
  float* log_totals;  ///< [splits, B * H * S], to base 2

  static size_t bytes(const Shape& shape, const Plan& plan) {
    return plan.splits * shape.rows() * (shape.width + 1) * sizeof(float);
  }

  static Partials in(void* workspace, const Shape& shape, const Plan& plan) {
    auto* results = static_cast<float*>(workspace);
    return {results, results + plan.splits * shape.rows() * shape.width};
  }

  /// Keeps a warp's 16 rows from `query` on.
  template <int Width>
  __device__ void keep(const Shape& shape, int split, int head, int query,
                       const Fragment<Width>& result, PerRow log_total) const {
    const int64_t first = split * shape.rows() + head * shape.length + query;
    store_fragment(result, results + first * Width, Width, shape.length - query, Width);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = result.row(2 * half);
      if (result.column(0) == 0 && query + row < shape.length)
        log_totals[first + row] = log_total.at[half];
    }
  }
};

constexpr int kMergeThreads = 256;
constexpr int kMergeWidth = 4;

/// A thread takes kMergeWidth neighbours of y, and adds their splits in a fixed order.
template <class T>
__global__ void __launch_bounds__(kMergeThreads)
    merge_splits(Partials partials, T* y, Shape shape, Plan plan) {
  const int first = (blockIdx.x * kMergeThreads + threadIdx.x) * kMergeWidth;
  const int row = first / shape.width;
  // A split in which a causal query sees no key has no result for it.
  const int splits = shape.causal ? row % shape.length / plan.split_keys + 1 : plan.splits;
  wait_for_earlier_kernel();
  if (row >= shape.rows()) return;
  Pack<float, kMergeWidth> sums{};
  float largest = -INFINITY, total = 0;
#pragma unroll 4
  for (int split = 0; split < splits; ++split) {
    const float log_total = partials.log_totals[split * shape.rows() + row];
    const auto result =
        load<decltype(sums)>(partials.results + split * shape.rows() * shape.width + first);
    const float top = fmaxf(largest, log_total);
    const float factor = fast_exp2(largest - top), weight = fast_exp2(log_total - top);
    largest = top;
    total = total * factor + weight;
#pragma unroll
    for (int i = 0; i < kMergeWidth; ++i) sums.at[i] = sums.at[i] * factor + result.at[i] * weight;
  }
#pragma unroll
  for (int i = 0; i < kMergeWidth; ++i) sums.at[i] /= total;
  store(y + first, narrow<T>(sums));
}

}  // namespace kjudge::kernels::attention
