// y = the p-norm of each row of x1 - x2 + eps.
//
// x1 and x2 are [B, D]: 8 bytes are read per element, and next to nothing is written. A row gets
// from one thread to a whole block, by its length. When a few rows are very long they are split
// over blocks, and a second launch combines the parts in a fixed order.
#include "cuda/pack.cuh"
#include "cuda/pairwise_distance_plan.hpp"

namespace kjudge::kernels {
namespace {

constexpr int kThreads = DistancePlan::kThreads;

struct Summed {
  __device__ static float combine(float a, float b) { return a + b; }
};

struct Manhattan : Summed {
  __device__ float term(float difference) const { return fabsf(difference); }
  __device__ float finish(float total) const { return total; }
};

struct Euclidean : Summed {
  __device__ float term(float difference) const { return difference * difference; }
  __device__ float finish(float total) const { return sqrtf(total); }
};

struct Minkowski : Summed {
  float p;
  __device__ float term(float difference) const { return __powf(fabsf(difference), p); }
  __device__ float finish(float total) const { return powf(total, 1 / p); }
};

struct Chebyshev : Manhattan {
  /// Sizes order as their bits do, and a NaN's bits are above them all, so it propagates.
  __device__ static float combine(float a, float b) {
    return __uint_as_float(max(__float_as_uint(a), __float_as_uint(b)));
  }
};

/// Combines over each aligned group of `threads` threads. The group's first thread gets the total.
template <class Norm>
__device__ float combine_group(float total, int threads) {
  for (int step = min(threads, kWarp) / 2; step > 0; step /= 2) {
    total = Norm::combine(total, __shfl_xor_sync(~0U, total, step));
  }
  if (threads <= kWarp) return total;
  __shared__ float by_warp[kThreads / kWarp];
  const int warp = threadIdx.x / kWarp;
  if (threadIdx.x % kWarp == 0) by_warp[warp] = total;
  __syncthreads();
  if ((threadIdx.x & (threads - 1)) == 0) {
    for (int other = 1; other < threads / kWarp; ++other) {
      total = Norm::combine(total, by_warp[warp + other]);
    }
  }
  return total;
}

/// blockIdx.y is the part of the row. `out` is y, or with several parts, [rows, parts] totals.
template <int Width, class Norm>
__global__ void __launch_bounds__(kThreads)
    reduce_rows(const Pack<Width>* __restrict__ x1, const Pack<Width>* __restrict__ x2,
                float* __restrict__ out, int64_t rows, int64_t packs, int64_t packs_per_part,
                int log_threads_per_row, float eps, Norm norm) {
  constexpr int kLoads = DistancePlan::kLoads;
  const int threads = 1 << log_threads_per_row;
  const int64_t row = (int64_t{blockIdx.x} * kThreads + threadIdx.x) >> log_threads_per_row;
  const int lane = threadIdx.x & (threads - 1);
  const int64_t begin = blockIdx.y * packs_per_part;
  int64_t left = row < rows ? min(packs_per_part, packs - begin) - lane : 0;
  int64_t at = row * packs + begin + lane;

  float total = 0;
  for (; left > 0; left -= kLoads * threads, at += kLoads * threads) {
    const int here = static_cast<int>(min(left, int64_t{kLoads * kThreads}));
    Pack<Width> a[kLoads];
    Pack<Width> b[kLoads];
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      if (k * threads >= here) continue;
      a[k] = x1[at + k * threads];
      b[k] = x2[at + k * threads];
    }
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      if (k * threads >= here) continue;
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        total = Norm::combine(total, norm.term(a[k].at[i] - b[k].at[i] + eps));
      }
    }
  }
  total = combine_group<Norm>(total, threads);
  if (lane == 0 && row < rows) {
    out[row * gridDim.y + blockIdx.y] = gridDim.y == 1 ? norm.finish(total) : total;
  }
}

/// One block per row.
template <class Norm>
__global__ void __launch_bounds__(kThreads)
    combine_parts(const float* __restrict__ totals, float* __restrict__ y, int parts, Norm norm) {
  float total = 0;
  for (int part = threadIdx.x; part < parts; part += kThreads) {
    total = Norm::combine(total, totals[blockIdx.x * parts + part]);
  }
  total = combine_group<Norm>(total, kThreads);
  if (threadIdx.x == 0) y[blockIdx.x] = norm.finish(total);
}

template <class Norm>
kj_status launch(const kj_call* call, Norm norm) {
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t length = call->inputs[0].shape[1];
  const DistancePlan plan = plan_distance(rows, length);
  float* out = plan.parts == 1 ? kj::output(call) : static_cast<float*>(call->workspace);
  const dim3 grid(grid_for(rows, kThreads / plan.threads_per_row),
                  static_cast<unsigned>(plan.parts));
  with_width(plan.width, [&](auto width) {
    constexpr int kWidth = decltype(width)::value;
    reduce_rows<<<grid, kThreads, 0, kj::stream(call)>>>(
        kj::input<Pack<kWidth>>(call, 0), kj::input<Pack<kWidth>>(call, 1), out, rows,
        length / kWidth, plan.packs_per_part,
        std::countr_zero(static_cast<unsigned>(plan.threads_per_row)),
        static_cast<float>(call->params[1]), norm);
  });
  if (plan.parts > 1) {
    combine_parts<<<static_cast<unsigned>(rows), kThreads, 0, kj::stream(call)>>>(
        out, kj::output(call), static_cast<int>(plan.parts), norm);
  }
  return kj::cuda_status(call);
}

}  // namespace
}  // namespace kjudge::kernels

size_t kj_workspace_bytes(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t parts = kjudge::kernels::plan_distance(rows, call->inputs[0].shape[1]).parts;
  return parts == 1 ? 0 : rows * parts * sizeof(float);
}

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const double p = call->params[0];
  if (call->inputs[0].shape[0] == 0) return KJ_OK;
  if (p == 2) return launch(call, Euclidean{});
  if (p == 1) return launch(call, Manhattan{});
  if (std::isinf(p)) return launch(call, Chebyshev{});
  return launch(call, Minkowski{{}, static_cast<float>(p)});
}
