// y = (x - mean) / sqrt(variance + eps) * weight + bias, with the moments of each row of x.
//
// x and y are [B, D]: each element is read once and written once, so a row must stay on chip until
// its moments are known. Where it stays depends on its length.
//   normalise_staged:       short rows that sectors do not divide, in shared memory.
//   normalise_in_registers: up to 32 KiB, in the registers of two to 512 threads.
//   normalise_in_teams:     up to some 8 MiB, in the shared memory of a team of blocks.
//   measure_parts, measure_rows and normalise_parts: a longer row has to be read twice.
#include "cuda/common/staging.cuh"
#include "cuda/layer_norm/split_rows.cuh"

namespace kjudge::kernels::norm {
namespace {

template <class T>
__global__ void __launch_bounds__(StagedRows::kThreads)
    normalise_staged(Rows<T> rows, NormPlan plan) {
  __shared__ Vector<T> tile[StagedRows::kTileBytes / kVectorBytes];
  __shared__ float2 weight_and_bias[StagedRows::kMostRowBytes / sizeof(T)];
  const auto length = static_cast<int>(rows.length);
  const int64_t first = int64_t{blockIdx.x} * plan.rows_per_block;
  const auto count = static_cast<int>(min(rows.count - first, int64_t{plan.rows_per_block}));
  stage_in(tile->at, rows.x + first * length, count * length);
  for (int at = threadIdx.x; at < length; at += StagedRows::kThreads)
    weight_and_bias[at] = {rows.weight[at], rows.bias[at]};
  await_staged();

  // Past `count`, the tile holds leftovers, which are normalised too but never written out.
  const int lanes = min(plan.threads_per_row, kWarp);
  const int log_lanes = __ffs(lanes) - 1;
  const int lane = threadIdx.x & (lanes - 1);
  for (int done = 0; done < count; done += StagedRows::kThreads >> log_lanes) {
    T* row = tile->at + (done + (threadIdx.x >> log_lanes)) * length;
    const auto for_each_value = [&](auto visit) {
#pragma unroll 4
      for (int at = lane; at < length; at += lanes) visit(static_cast<float>(row[at]), at);
    };
    float sum = 0;
    for_each_value([&](float value, int) { sum += value; });
    const float mean = group_sum(sum, lanes) * rows.inverse_length;
    float squares = 0;
    for_each_value([&](float value, int) { squares += (value - mean) * (value - mean); });
    const Scaler scaler(rows, {mean, group_sum(squares, lanes)});
    for_each_value([&](float value, int at) {
      row[at] = scaler(value, weight_and_bias[at].x, weight_and_bias[at].y);
    });
  }
  stage_out(rows.y + first * length, tile->at, count * length);
}

/// Weight and bias come from L1, which keeps them since x passes through marked for eviction.
template <class T, bool Ragged>
__global__ void __launch_bounds__(NormPlan::kMostThreads, LN_OCC)
    normalise_in_registers(Rows<T> rows, NormPlan plan) {
  const int threads = plan.threads_per_row;
  const int group = threads > kWarp ? 0 : threadIdx.x >> (__ffs(threads) - 1);
  // Threads past the last row repeat it, since they must take part in their warp's shuffles.
  const int64_t row = min(int64_t{blockIdx.x} * plan.rows_per_block + group, rows.count - 1);
  const Share<T, Ragged> share(rows, plan.vectors_per_part, row, 0, threadIdx.x - group * threads,
                               threads);
  const Held<T> x = share.read_x();
  const Scaler scaler(rows, share.moments(x, rows.inverse_length));
  share.for_each_vector([&](int k) {
    share.write_vector(k, scaler, x.vectors[k], share.read_columns(rows.weight, k),
                       share.read_columns(rows.bias, k));
  });
  share.write_loose(scaler, x.loose, share.read_loose(rows.weight), share.read_loose(rows.bias));
}

template <class T>
NormPlan plan_for(const kj_call* call) {
  const auto kernel = normalise_in_teams<T>;
  int per_processor = 0;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       NormPlan::kTeamSharedBytes);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, kernel, kThreads,
                                                NormPlan::kTeamSharedBytes);
  return plan_norm(call->inputs[0].shape[0], call->inputs[0].shape[1], sizeof(T),
                   TUNE(LN_RES, per_processor) * chip_for(kernel).processors);
}

template <class T>
void launch(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const Rows<T> rows{kj::input<T>(call, 0),
                     kj::input<T>(call, 1),
                     kj::input<T>(call, 2),
                     kj::output<T>(call),
                     shape[0],
                     shape[1],
                     static_cast<float>(1.0 / static_cast<double>(shape[1])),
                     static_cast<float>(call->params[0])};
  const NormPlan plan = plan_for<T>(call);
  const RowOrder order(rows.count, rows.length, sizeof(T));
  const cudaStream_t stream = kj::stream(call);
  const unsigned bands = grid_for(rows.count, plan.rows_per_block);
  switch (plan.kind) {
    case NormKind::kStaged:
      return normalise_staged<<<bands, plan.threads, 0, stream>>>(rows, plan);
    case NormKind::kRegisters: {
      const bool ragged = rows.length * sizeof(T) % kSectorBytes != 0;
      const auto kernel = ragged ? normalise_in_registers<T, true> : normalise_in_registers<T, false>;
      return kernel<<<bands, plan.threads, 0, stream>>>(rows, plan);
    }
    case NormKind::kTeams:
      return Launch{.blocks = static_cast<unsigned>(plan.teams * plan.parts),
                    .threads = kThreads,
                    .shared_bytes = NormPlan::kTeamSharedBytes,
                    .cooperative = true}(stream, normalise_in_teams<T>, rows, plan, order,
                                         static_cast<Posted*>(call->workspace));
    case NormKind::kTwoPasses: {
      auto* of_rows = static_cast<Moments*>(call->workspace);
      Moments* of_parts = of_rows + rows.count;
      measure_parts<<<bands * plan.parts, kThreads, 0, stream>>>(rows, plan, of_parts);
      measure_rows<<<bands, 1024, 0, stream>>>(rows, plan, of_parts, of_rows);
      normalise_parts<<<plan.parts, kThreads, 0, stream>>>(rows, plan, order, of_rows);
    }
  }
}

}  // namespace
}  // namespace kjudge::kernels::norm

size_t kj_workspace_bytes(const kj_call* call) {
  using namespace kjudge::kernels;
  if (kj_elements(call->inputs) == 0) return 0;
  const NormPlan plan =
      kj::with_dtype(call, [&](auto type) { return norm::plan_for<decltype(type)>(call); });
  const bool split = plan.kind == NormKind::kTeams || plan.kind == NormKind::kTwoPasses;
  return split ? call->inputs[0].shape[0] * (plan.parts + 1) * sizeof(norm::Moments) : 0;
}

kj_status kj_solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) { kjudge::kernels::norm::launch<decltype(type)>(call); });
  return kj::cuda_status(call);
}
