// y = exp(x - max) / sum(exp(x - max)) down each column of C channels.
//
// x and y are [N, C, H, W], so a column's channels lie a plane apart: 8 bytes move per element.
// Lanes run along the plane, where memory is contiguous, and a tile's channels stay in registers
// between the read and the write. Columns too long for one block's registers are split into parts:
// one launch summarises each part, one merges the summaries, and a third reads x again.
#include <cfloat>

#include "cuda/divider.hpp"
#include "cuda/pack.cuh"
#include "cuda/softmax2d_plan.hpp"

namespace kjudge::kernels {
namespace {

constexpr int kMostThreads = SoftmaxPlan::kMostThreads;

/// Sizes across the plane are in packs.
struct Layout {
  int64_t columns;
  int64_t channels;
  Divider<uint64_t> plane;
  Divider<uint32_t> parts;
};

/// A column's maximum, and its sum of exp(x - maximum).
struct Summary {
  float largest;
  float sum;
};

enum class Pass { kWhole, kSummarise, kFinish };

struct Largest {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};
struct Plus {
  __device__ float operator()(float a, float b) const { return a + b; }
};

/// Gives every thread the combination over all slices of its lane. Each of the two rounds has its
/// own part of shared memory, so one barrier is enough.
template <int Width, class Combine>
__device__ void combine_slices(Pack<Width>& value, Combine combine, int round) {
  extern __shared__ uint4 shared[];
  if (blockDim.y == 1) return;
  const int lanes = blockDim.x;
  const int thread = threadIdx.y * lanes + threadIdx.x;
  for (int step = lanes; step < kWarp; step *= 2) {
#pragma unroll
    for (float& part : value.at) part = combine(part, __shfl_xor_sync(~0U, part, step));
  }
  const int warps = lanes * blockDim.y / kWarp;
  if (warps == 1) return;
  Pack<Width>* by_warp = reinterpret_cast<Pack<Width>*>(shared) + round * warps * lanes;
  if (thread % kWarp < lanes) by_warp[thread / kWarp * lanes + threadIdx.x] = value;
  __syncthreads();
  value = by_warp[threadIdx.x];
  for (int warp = 1; warp < warps; ++warp) {
    const Pack<Width> other = by_warp[warp * lanes + threadIdx.x];
#pragma unroll
    for (int i = 0; i < Width; ++i) value.at[i] = combine(value.at[i], other.at[i]);
  }
}

/// `summaries` is [columns, parts], and unused by Pass::kWhole.
template <int Width, Pass Step>
__global__ void __launch_bounds__(kMostThreads)
    softmax_tile(const Pack<Width>* __restrict__ x, Pack<Width>* __restrict__ y, Layout layout,
                 Summary* __restrict__ summaries) {
  constexpr int kDepth = SoftmaxPlan::kMostFloatsPerThread / Width;
  const uint32_t parts = layout.parts.divisor();
  const uint32_t tile = Step == Pass::kWhole ? blockIdx.x : layout.parts.quotient(blockIdx.x);
  const uint32_t part = Step == Pass::kWhole ? 0 : blockIdx.x - tile * parts;
  const int64_t column = int64_t{tile} * blockDim.x + threadIdx.x;
  const int64_t plane = layout.plane.divisor();
  const int64_t channel = int64_t{part} * blockDim.y * kDepth + threadIdx.y;
  const int64_t first =
      column + (layout.plane.quotient(column) * (layout.channels - 1) + channel) * plane;
  const int64_t step = blockDim.y * plane;
  const int below = column < layout.columns
                        ? static_cast<int>(min(layout.channels - channel, int64_t{INT32_MAX}))
                        : 0;
  const auto holds = [&](int k) { return static_cast<int>(k * blockDim.y) < below; };
  const auto summary_of = [&](int i) { return summaries + (column * Width + i) * parts; };

  Pack<Width> held[kDepth];
#pragma unroll
  for (int k = 0; k < kDepth; ++k) {
#pragma unroll
    for (float& value : held[k].at) value = -INFINITY;
    if (holds(k)) held[k] = x[first + k * step];
  }

  // The maximum starts finite, so that a part that is all -inf sums to 0 and not to NaN. A whole
  // column of -inf still ends as 0 * (1 / 0), the NaN that the contract asks for.
  Pack<Width> largest;
  Pack<Width> sum;
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    largest.at[i] = -FLT_MAX;
    sum.at[i] = 0;
    if constexpr (Step == Pass::kFinish) {
      if (holds(0)) largest.at[i] = summary_of(i)->largest, sum.at[i] = summary_of(i)->sum;
    } else {
#pragma unroll
      for (const Pack<Width>& pack : held) largest.at[i] = fmaxf(largest.at[i], pack.at[i]);
    }
  }
  if constexpr (Step != Pass::kFinish) combine_slices(largest, Largest(), 0);

#pragma unroll
  for (Pack<Width>& pack : held) {
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      pack.at[i] = __expf(pack.at[i] - largest.at[i]);
      if constexpr (Step != Pass::kFinish) sum.at[i] += pack.at[i];
    }
  }
  if constexpr (Step != Pass::kFinish) combine_slices(sum, Plus(), 1);

  if constexpr (Step == Pass::kSummarise) {
    if (threadIdx.y != 0 || !holds(0)) return;
#pragma unroll
    for (int i = 0; i < Width; ++i) summary_of(i)[part] = {largest.at[i], sum.at[i]};
  } else {
#pragma unroll
    for (float& value : sum.at) value = __fdividef(1, value);
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
#pragma unroll
      for (int i = 0; i < Width; ++i) held[k].at[i] *= sum.at[i];
      if (holds(k)) y[first + k * step] = held[k];
    }
  }
}

constexpr int kMergeThreads = 256;

/// One warp per column. The column's summary replaces that of its first part.
__global__ void __launch_bounds__(kMergeThreads)
    merge_parts(Summary* summaries, int64_t columns, int parts) {
  const int64_t column = (int64_t{blockIdx.x} * kMergeThreads + threadIdx.x) / kWarp;
  if (column >= columns) return;
  Summary* mine = summaries + column * parts;
  const int lane = threadIdx.x % kWarp;
  float largest = -FLT_MAX;
  for (int part = lane; part < parts; part += kWarp) largest = fmaxf(largest, mine[part].largest);
  for (int step = 1; step < kWarp; step *= 2)
    largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, step));
  float sum = 0;
  for (int part = lane; part < parts; part += kWarp) {
    sum += mine[part].sum * __expf(mine[part].largest - largest);
  }
  for (int step = 1; step < kWarp; step *= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (lane == 0) *mine = {largest, sum};
}

}  // namespace
}  // namespace kjudge::kernels

size_t kj_workspace_bytes(const kj_call* call) {
  using namespace kjudge::kernels;
  if (kj_elements(call->inputs) == 0) return 0;
  const int64_t* shape = call->inputs[0].shape;
  const int64_t parts = plan_softmax(shape[1], shape[2] * shape[3]).parts;
  return parts == 1 ? 0 : shape[0] * shape[2] * shape[3] * parts * sizeof(Summary);
}

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const int64_t* shape = call->inputs[0].shape;
  const int64_t plane = shape[2] * shape[3];
  const int64_t columns = shape[0] * plane;
  const SoftmaxPlan plan = plan_softmax(shape[1], plane);
  const Layout layout{columns / plan.width, shape[1], Divider<uint64_t>(plane / plan.width),
                      Divider<uint32_t>(plan.parts)};
  const auto grid = static_cast<unsigned>(grid_for(layout.columns, plan.lanes) * plan.parts);
  const dim3 block(plan.lanes, plan.slices);
  const size_t shared_bytes = plan.shared_bytes();
  const cudaStream_t stream = kj::stream(call);
  auto* summaries = static_cast<Summary*>(call->workspace);
  with_width(plan.width, [&](auto width) {
    constexpr int kWidth = decltype(width)::value;
    const auto* x = kj::input<Pack<kWidth>>(call);
    auto* y = kj::output<Pack<kWidth>>(call);
    if (plan.parts == 1) {
      softmax_tile<kWidth, Pass::kWhole>
          <<<grid, block, shared_bytes, stream>>>(x, y, layout, nullptr);
      return;
    }
    softmax_tile<kWidth, Pass::kSummarise>
        <<<grid, block, shared_bytes, stream>>>(x, y, layout, summaries);
    merge_parts<<<grid_for(columns, kMergeThreads / kWarp), kMergeThreads, 0, stream>>>(
        summaries, columns, static_cast<int>(plan.parts));
    softmax_tile<kWidth, Pass::kFinish>
        <<<grid, block, shared_bytes, stream>>>(x, y, layout, summaries);
  });
  return kj::cuda_status(call);
}
