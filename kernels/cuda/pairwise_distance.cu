// y = the p-norm of each row of x1 - x2 + eps.
//
// x1 and x2 are [B, D]: two elements are read per term, and next to nothing is written. Reads are
// aligned vectors, whatever D is.
//   reduce_plain:  rows of a few whole vectors, which take one to 512 threads and no loop.
//   reduce_rows:   any other row gets from a few threads to many blocks, by its length.
//   combine_parts: joins the blocks of a split row, in a fixed order.
//   reduce_staged: short rows that vectors do not divide are read flat, and summed on chip.
#include "cuda/common/launch.cuh"
#include "cuda/common/pack.cuh"
#include "cuda/pairwise_distance/norms.cuh"
#include "cuda/pairwise_distance/plan.hpp"

namespace kjudge::kernels {
namespace {

template <class T, class Norm>
struct Rows {
  const T* x1;
  const T* x2;
  T* y;
  int64_t count;
  int64_t length;
  float eps;
  Norm norm;

  __device__ float term(T a, T b) const {
    return norm.term(static_cast<float>(a) - static_cast<float>(b) + eps);
  }
  __device__ void finish(int64_t row, float total) const { y[row] = norm.finish(total); }
};

/// Combines over each aligned group of `threads` threads. The group's first thread gets the total.
template <class Norm>
__device__ float combine_group(float total, int threads) {
  const auto within_warp = [&](int lanes) {
#pragma unroll
    for (int step = kWarp / 2; step > 0; step /= 2) {
      const float other = __shfl_down_sync(~0U, total, step);
      if (step < lanes) total = Norm::combine(total, other);
    }
  };
  if (threads == 1) return total;
  within_warp(threads);
  if (threads <= kWarp) return total;
  __shared__ float by_warp[DistancePlan::kMostThreads / kWarp];
  if (threadIdx.x % kWarp == 0) by_warp[threadIdx.x / kWarp] = total;
  __syncthreads();
  const int lane = threadIdx.x & (threads - 1);
  if (lane >= kWarp) return total;
  total = lane < threads / kWarp ? by_warp[threadIdx.x / kWarp + lane] : 0;
  within_warp(threads / kWarp);
  return total;
}

/// Adds the terms of up to Loads vectors that lie `threads` apart, of `left` that remain.
template <int Loads, class T, class Norm>
__device__ float add_vectors(const Rows<T, Norm>& rows, int64_t first, int threads, int left,
                             float total) {
  const T* x1 = rows.x1 + first * kPerVector<T>;
  const T* x2 = rows.x2 + first * kPerVector<T>;
  Vector<T> a[Loads];
  Vector<T> b[Loads];
#pragma unroll
  for (int k = 0; k < Loads; ++k) {
    if (k * threads >= left) continue;
    a[k] = load_and_evict<Vector<T>>(x1 + k * threads * kPerVector<T>);
    b[k] = load_and_evict<Vector<T>>(x2 + k * threads * kPerVector<T>);
  }
#pragma unroll
  for (int k = 0; k < Loads; ++k) {
    if (k * threads >= left) continue;
#pragma unroll
    for (int i = 0; i < kPerVector<T>; ++i)
      total = Norm::combine(total, rows.term(a[k].at[i], b[k].at[i]));
  }
  return total;
}

template <class T, class Norm>
__global__ void reduce_plain(Rows<T, Norm> rows, int log_threads, int vectors) {
  const int threads = 1 << log_threads;
  const int lane = threadIdx.x & (threads - 1);
  const int64_t row = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) >> log_threads;
  const int left = row < rows.count ? vectors - lane : 0;
  const float total = combine_group<Norm>(
      add_vectors<DistancePlan::kPlainLoads>(rows, row * vectors + lane, threads, left, 0),
      threads);
  if (lane == 0 && row < rows.count) rows.finish(row, total);
}

/// blockIdx.x is the part of the row where rows are split, and `totals` is then [rows, parts].
template <class T, class Norm>
__global__ void reduce_rows(Rows<T, Norm> rows, int log_threads, int64_t vectors_per_part,
                            float* totals) {
  constexpr int kLoads = DistancePlan::kGeneralLoads;
  constexpr int kWidth = kPerVector<T>;
  const int threads = 1 << log_threads;
  const int lane = threadIdx.x & (threads - 1);
  const unsigned part = totals == nullptr ? 0 : blockIdx.x;
  const int64_t row = totals == nullptr
                          ? (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) >> log_threads
                          : blockIdx.y;
  // The row's elements, and the whole vectors among them.
  const uint64_t begin = min(row, rows.count) * rows.length;
  const uint64_t end = row < rows.count ? begin + rows.length : begin;
  const int64_t first = (begin + kWidth - 1) / kWidth;
  const int64_t last = end / kWidth;

  T ragged[2][2];
  const uint64_t loose[2] = {begin + lane, static_cast<uint64_t>(last * kWidth + lane)};
  const bool has_loose[2] = {part == 0 && loose[0] < min(end, uint64_t(first * kWidth)),
                             part == 0 && row < rows.count && loose[1] < end};
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    if (!has_loose[side]) continue;
    ragged[side][0] = rows.x1[loose[side]];
    ragged[side][1] = rows.x2[loose[side]];
  }

  float total = 0;
  const int64_t start = first + part * vectors_per_part;
  const auto vectors = static_cast<int>(min(vectors_per_part, last - start));
#pragma unroll 1
  for (int done = lane; done < vectors; done += kLoads * threads)
    total = add_vectors<kLoads>(rows, start + done, threads, vectors - done, total);
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    if (has_loose[side]) total = Norm::combine(total, rows.term(ragged[side][0], ragged[side][1]));
  }
  if (totals != nullptr) let_next_kernel_start();
  total = combine_group<Norm>(total, threads);
  if (lane != 0 || row >= rows.count) return;
  if (totals == nullptr) return rows.finish(row, total);
  totals[row * gridDim.x + part] = total;
}

/// One block per row.
template <class T, class Norm>
__global__ void combine_parts(Rows<T, Norm> rows, const float* totals, int parts) {
  wait_for_earlier_kernel();
  float total = 0;
#pragma unroll 8
  for (int part = threadIdx.x; part < parts; part += blockDim.x)
    total = Norm::combine(total, __ldcg(totals + blockIdx.x * parts + part));
  total = combine_group<Norm>(total, blockDim.x);
  if (threadIdx.x == 0) rows.finish(blockIdx.x, total);
}

template <class T, class Norm>
__global__ void __launch_bounds__(DistancePlan::kThreads)
    reduce_staged(Rows<T, Norm> rows, int rows_per_block, int log_threads) {
  constexpr int kWidth = kPerVector<T>;
  constexpr int kThreads = DistancePlan::kThreads;
  constexpr int kLoads = DistancePlan::kStagedLoads;
  __shared__ Pack<float, kWidth> terms[kLoads * kThreads];
  const int length = static_cast<int>(rows.length);
  const int64_t first_row = int64_t{blockIdx.x} * rows_per_block;
  const int count = static_cast<int>(min(rows.count - first_row, int64_t{rows_per_block}));
  const int skew = static_cast<unsigned>(first_row * length) % kWidth;
  const int64_t start = first_row * length - skew;
  const int wanted = skew + count * length;
  const bool ends_tensor = start + wanted + kWidth > rows.count * length;

  if (ends_tensor) {  // its last vector may not be whole
    for (int at = threadIdx.x; at < wanted; at += kThreads)
      terms[at / kWidth].at[at % kWidth] = rows.term(rows.x1[start + at], rows.x2[start + at]);
  } else {
    Vector<T> a[kLoads];
    Vector<T> b[kLoads];
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      const int at = min(k * kThreads + static_cast<int>(threadIdx.x), (wanted - 1) / kWidth);
      a[k] = load_and_evict<Vector<T>>(rows.x1 + start + at * kWidth);
      b[k] = load_and_evict<Vector<T>>(rows.x2 + start + at * kWidth);
    }
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      Pack<float, kWidth> mine;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) mine.at[i] = rows.term(a[k].at[i], b[k].at[i]);
      terms[k * kThreads + threadIdx.x] = mine;
    }
  }
  __syncthreads();

  const int threads = 1 << log_threads;
  const int lane = threadIdx.x & (threads - 1);
  const float* flat = reinterpret_cast<const float*>(terms) + skew;
#pragma unroll 1
  for (int done = 0; done < count; done += kThreads >> log_threads) {
    const int row = done + (threadIdx.x >> log_threads);
    const int end = row < count ? (row + 1) * length : 0;
    float total = 0;
#pragma unroll 1
    for (int at = row * length + lane; at < end; at += threads)
      total = Norm::combine(total, flat[at]);
    total = combine_group<Norm>(total, min(threads, kWarp));
    if (lane == 0 && row < count) rows.finish(first_row + row, total);
  }
}

template <class T>
DistancePlan plan_for(const kj_call* call) {
  return plan_distance(call->inputs[0].shape[0], call->inputs[0].shape[1], sizeof(T));
}

template <class T, class Norm>
void launch(const kj_call* call, Norm norm) {
  const int64_t* shape = call->inputs[0].shape;
  const Rows<T, Norm> rows{kj::input<T>(call, 0),
                           kj::input<T>(call, 1),
                           kj::output<T>(call),
                           shape[0],
                           shape[1],
                           static_cast<float>(call->params[1]),
                           norm};
  const DistancePlan plan = plan_for<T>(call);
  const cudaStream_t stream = kj::stream(call);
  const int log_threads = std::countr_zero(static_cast<unsigned>(plan.threads_per_row));
  const unsigned blocks = grid_for(rows.count, plan.rows_per_block);
  if (plan.kind == RowKind::kStaged)
    return reduce_staged<<<blocks, plan.threads, 0, stream>>>(rows, plan.rows_per_block,
                                                              log_threads);
  if (plan.kind == RowKind::kPlain) {
    return reduce_plain<<<blocks, plan.threads, 0, stream>>>(
        rows, log_threads, static_cast<int>(plan.vectors_per_part));
  }
  const auto parts = static_cast<int>(plan.parts);
  float* totals = parts == 1 ? nullptr : static_cast<float*>(call->workspace);
  reduce_rows<<<parts == 1 ? dim3(blocks) : dim3(parts, blocks), plan.threads, 0, stream>>>(
      rows, log_threads, plan.vectors_per_part, totals);
  if (parts == 1) return;
  const auto combine = combine_parts<T, Norm>;
  // A thread sums about four parts, since this launch moves few bytes: reasoned, not measured.
  Launch{.blocks = blocks,
         .threads = power_of_two_for(parts / 4, kWarp, DistancePlan::kMostThreads),
         .early = chip_for(combine).hopper}(stream, combine, rows, totals, parts);
}

}  // namespace
}  // namespace kjudge::kernels

size_t kj_workspace_bytes(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  if (rows == 0) return 0;
  const int64_t parts = kj::with_dtype(
      call, [&](auto type) { return kjudge::kernels::plan_for<decltype(type)>(call).parts; });
  return parts == 1 ? 0 : rows * parts * sizeof(float);
}

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  if (call->inputs[0].shape[0] == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) {
    with_norm(call->params[0], [&](auto norm) { launch<decltype(type)>(call, norm); });
  });
  return kj::cuda_status(call);
}
