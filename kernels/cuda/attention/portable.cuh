// Attention for any GPU. A block takes one job of 64 queries, 16 to a warp, and goes through their
// keys 64 at a time. A tile's values arrive while its scores are computed, and the next tile's
// keys while the values are added.
#pragma once

#include "cuda/attention/online_softmax.cuh"
#include "cuda/common/launch.cuh"
#include "cuda/common/mma.cuh"

namespace kjudge::kernels::attention {

/// Of queries and of keys. Three such tiles at D = 128 are the 48 KiB that any GPU gives a block.
constexpr int kPortableRows = 64;
constexpr int kPortableThreads = kPortableRows / kFragmentRows * kWarp;

template <int Width>
struct alignas(kVectorBytes) PortableTile {
  char panels[Width / kPanelColumns][kPortableRows * kPanelRowBytes];

  __device__ void start_copy(const uint16_t* head, int64_t row, int64_t length) {
#pragma unroll
    for (int column = 0; column < Width; column += kPanelColumns) {
      start_panel_copy<kPortableRows, kPortableThreads>(
          panels[column / kPanelColumns],
          {head + row * Width + column, Width, length - row, kPanelColumns});
    }
  }

  template <bool Transposed = false>
  __device__ Operand operand(int row, int column) const {
    return load_operand<Transposed>(panels[column / kPanelColumns], row, column % kPanelColumns);
  }
};

template <class T, int Width>
__global__ void __launch_bounds__(kPortableThreads)
    attend_portably(const uint16_t* q, const uint16_t* k, const uint16_t* v, T* y, Shape shape,
                    Plan plan) {
  __shared__ PortableTile<Width> queries, keys, values;
  const Job job = plan.job(shape, blockIdx.x);
  const int64_t head = int64_t{job.head} * shape.length * Width;
  const int row = threadIdx.x / kWarp * kFragmentRows;
  const int first_query = job.first_query + row;

  OnlineSoftmax<Width> softmax;
  Fragment<Width> sums{};
  queries.start_copy(q + head, job.first_query, shape.length);
  keys.start_copy(k + head, 0, shape.length);
  for (int key = 0; key < job.end_key; key += kPortableRows) {
    finish_panel_copies();  // and every warp has finished with the last values
    values.start_copy(v + head, key, shape.length);
    Fragment<kPortableRows> scores{};
#pragma unroll
    for (int column = 0; column < Width; column += kMmaDepth) {
      const Operand left = queries.operand(row, column);
#pragma unroll
      for (int j = 0; j < kPortableRows; j += kFragmentRows)
        multiply_transposed<T>(scores, j, left, keys.operand(j, column));
    }
    mask(scores, shape, first_query, key);
    scale_rows(sums, softmax.weigh(scores));

    finish_panel_copies();  // and with the keys
    if (key + kPortableRows < job.end_key)
      keys.start_copy(k + head, key + kPortableRows, shape.length);
#pragma unroll
    for (int j = 0; j < kPortableRows; j += kMmaDepth) {
      const Operand weights = to_operand<T>(scores, j / kMmaDepth);
#pragma unroll
      for (int column = 0; column < Width; column += kFragmentRows)
        multiply_transposed<T>(sums, column, weights, values.template operand<true>(j, column));
    }
  }
  softmax.normalise(sums);
  store_fragment(sums, y + head + int64_t{first_query} * Width, Width, shape.length - first_query,
                 Width);
}

template <class T>
kj_status launch_portable(const kj_call* call, const Shape& shape) {
  const Plan plan = plan_jobs(shape, kPortableRows);
  const auto kernel = shape.width == 64 ? attend_portably<T, 64> : attend_portably<T, 128>;
  kernel<<<plan.jobs, kPortableThreads, 0, kj::stream(call)>>>(
      kj::input<uint16_t>(call, 0), kj::input<uint16_t>(call, 1), kj::input<uint16_t>(call, 2),
      kj::output<T>(call), shape, plan);
  return kj::cuda_status(call);
}

}  // namespace kjudge::kernels::attention
