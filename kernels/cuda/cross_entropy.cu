// loss = log(sum of exp(logits)) - logits[target] for each row, or 0 where the target is -100.
//
// logits is [B, V]: each is read once, and next to nothing is written.
//   reduce_tiles:  a block stages many short rows, or a part of a long one, and reduces it on chip.
//   combine_parts: joins the parts of a long row, in a fixed order.
#include "cuda/common/divider.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/common/staging.cuh"
#include "cuda/cross_entropy/log_sum.cuh"
#include "cuda/cross_entropy/plan.hpp"

namespace kjudge::kernels::loss {
namespace {

template <class T>
struct Rows {
  const T* logits;
  const int64_t* targets;
  float* losses;
  int64_t count;
  int64_t classes;

  /// Every target that is no class counts as ignored, so that none can cause a stray read.
  __device__ bool is_class(int64_t target) const { return target >= 0 && target < classes; }
};

/// Where rows are split, `partial` is [rows, parts].
template <class T>
__global__ void __launch_bounds__(StagedRows::kMostThreads)
    reduce_tiles(Rows<T> rows, LossPlan plan, Divider<uint32_t> parts, LogSum* partial) {
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  const uint32_t band = parts.quotient(blockIdx.x);
  const int64_t first_row = int64_t{band} * plan.tile.rows;
  const int64_t first_column = int64_t{blockIdx.x - band * parts.divisor()} * plan.columns;
  const auto count = static_cast<int>(min(rows.count - first_row, int64_t{plan.tile.rows}));
  const auto columns = static_cast<int>(min(rows.classes - first_column, int64_t{plan.columns}));
  arrival.prepare(/*copies=*/2);
  const T* tile = stage_in(arrival, room, rows.logits, rows.count * rows.classes,
                           first_row * rows.classes + first_column, count * columns);
  const int64_t* targets =
      stage_in(arrival, room + plan.logits_bytes, rows.targets, rows.count, first_row, count);
  let_next_kernel_start();
  arrival.wait();

  const int lanes = plan.tile.lanes;
  const Group group(lanes);
  for (int done = 0; done < count; done += group.count) {
    // Threads past the last row repeat it, since they must take part in their warp's shuffles.
    const int row = min(done + group.index, count - 1);
    const T* logits = tile + row * columns;
    LogSum total;
    for_each_staged(logits, columns, group.lane, lanes,
                    [&](float logit) { total.largest = fmaxf(total.largest, logit); });
    for_each_staged(logits, columns, group.lane, lanes, [&](float logit) { total.add(logit); });
    if (lanes > 1) total.join(lanes);
    if (group.lane > 0) continue;
    if (partial != nullptr) {
      partial[blockIdx.x] = total;
    } else {
      const int64_t target = targets[row];
      rows.losses[first_row + row] = rows.is_class(target) ? total.minus(logits[target]) : 0;
    }
  }
}

/// One block per row.
template <class T>
__global__ void combine_parts(Rows<T> rows, const LogSum* partial, int64_t parts) {
  const int64_t row = blockIdx.x;
  const int64_t target = rows.targets[row];
  const float chosen =
      rows.is_class(target) ? static_cast<float>(rows.logits[row * rows.classes + target]) : 0;
  wait_for_earlier_kernel();
  LogSum total;
#pragma unroll 4
  for (int64_t part = threadIdx.x; part < parts; part += blockDim.x)
    total.add(
        same_bits<LogSum>(__ldcg(reinterpret_cast<const float2*>(partial + row * parts + part))));
  total.join(blockDim.x);
  if (threadIdx.x == 0) rows.losses[row] = rows.is_class(target) ? total.minus(chosen) : 0;
}

template <class T>
LossPlan plan_for(const kj_call* call) {
  return plan_loss(call->inputs[0].shape[1], sizeof(T));
}

template <class T>
void launch(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const Rows<T> rows{kj::input<T>(call, 0), kj::input<int64_t>(call, 1), kj::output(call), shape[0],
                     shape[1]};
  const LossPlan plan = plan_for<T>(call);
  const cudaStream_t stream = kj::stream(call);
  const unsigned bands = grid_for(rows.count, plan.tile.rows);
  auto* partial = plan.parts == 1 ? nullptr : static_cast<LogSum*>(call->workspace);
  Launch{static_cast<unsigned>(bands * plan.parts), plan.tile.threads, plan.shared_bytes}(
      stream, reduce_tiles<T>, rows, plan, Divider<uint32_t>(plan.parts), partial);
  if (plan.parts == 1) return;
  const auto combine = combine_parts<T>;
  Launch{.blocks = bands,
         .threads = power_of_two_for(plan.parts / 4, kWarp, 1024),
         .early = chip_for(combine).hopper}(stream, combine, rows, partial, plan.parts);
}

}  // namespace
}  // namespace kjudge::kernels::loss

size_t kj_workspace_bytes(const kj_call* call) {
  using namespace kjudge::kernels::loss;
  if (kj_elements(call->inputs) == 0) return 0;
  const int64_t parts =
      kj::with_dtype(call, [&](auto type) { return plan_for<decltype(type)>(call).parts; });
  return parts == 1 ? 0 : call->inputs[0].shape[0] * parts * sizeof(LogSum);
}

kj_status kj_solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) { kjudge::kernels::loss::launch<decltype(type)>(call); });
  return kj::cuda_status(call);
}
