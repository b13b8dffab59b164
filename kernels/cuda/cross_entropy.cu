// loss = log(sum of exp(logits)) - logits[target] for each row, or 0 where the target is -100.
//
// logits is [B, V]: each is read once, and next to nothing is written.
//   reduce_tiles:     a block stages one or more short rows, and reduces them on chip.
//   reduce_long_rows: a block streams a long row, or a part of one, through its registers.
//   combine_parts:    joins the parts of a row, in a fixed order.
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

/// The sum of a row that one thread has to itself, and that has at most Classes elements.
template <int Classes, class T>
__device__ LogSum sum_tiny_row(const T* logits, int classes) {
  float values[Classes];
  LogSum total;
#pragma unroll
  for (int at = 0; at < Classes; ++at) {
    values[at] = at < classes ? static_cast<float>(logits[at]) : -INFINITY;
    total.largest = fmaxf(total.largest, values[at]);
  }
#pragma unroll
  for (const float logit : values) total.add(logit);
  return total;
}

/// Tiny is a bound on the classes if they are so few that loops would outweigh them, or else 0.
template <class T, int Tiny>
__global__ void __launch_bounds__(StagedRows::kMostThreads)
    reduce_tiles(Rows<T> rows, LossPlan plan) {
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  const int64_t first_row = int64_t{blockIdx.x} * plan.tile.rows;
  const auto count = static_cast<int>(min(rows.count - first_row, int64_t{plan.tile.rows}));
  const auto classes = static_cast<int>(rows.classes);
  arrival.prepare(/*copies=*/2);
  const T* tile = stage_in<Reuse::kNone>(arrival, room, rows.logits, rows.count * classes,
                                         first_row * classes, count * classes);
  const int64_t* targets = stage_in<Reuse::kNone>(arrival, room + plan.logits_bytes, rows.targets,
                                                  rows.count, first_row, count);
  arrival.wait();

  const int lanes = Tiny > 0 ? 1 : plan.tile.lanes;
  const Group group(lanes);
  // Rows of a multiple of 2^n vectors begin in the same few banks, so their walks begin apart.
  const int swizzle =
      group.index * lanes * plan.swizzle_run / (kLineBytes / kVectorBytes) & (plan.swizzle_run - 1);
  for (int done = 0; done < count; done += group.count) {
    // Threads past the last row repeat it, since they must take part in their warp's shuffles.
    const int row = min(done + group.index, count - 1);
    const T* logits = tile + row * classes;
    LogSum total;
    if constexpr (Tiny > 0) {
      total = sum_tiny_row<Tiny>(logits, classes);
    } else {
      const auto for_each_logit = [&](auto visit) {
        for_each_staged(logits, classes, group.lane, lanes, visit, swizzle);
      };
      for_each_logit([&](float logit) { total.largest = fmaxf(total.largest, logit); });
      for_each_logit([&](float logit) { total.add(logit); });
      if (lanes > 1) total.join(lanes);
    }
    // A repeat walks its row in another order, and so may round otherwise.
    if (group.lane > 0 || done + group.index >= count) continue;
    const int64_t target = targets[row];
    rows.losses[first_row + row] = rows.is_class(target) ? total.minus(logits[target]) : 0;
  }
}

/// A block reads a long row, or a part of one, straight into registers. Where rows are split,
/// `partial` is [rows, parts].
template <class T>
__global__ void __launch_bounds__(StagedRows::kMostThreads)
    reduce_long_rows(Rows<T> rows, LossPlan plan, Divider<uint32_t> parts, LogSum* partial) {
  constexpr int kWidth = kPerVector<T>;
  constexpr int kLoads = LossPlan::kLoads;
  const int64_t row = parts.quotient(blockIdx.x);
  const int64_t first_column = int64_t{blockIdx.x - row * parts.divisor()} * plan.columns;
  const auto columns = static_cast<int>(min(rows.classes - first_column, int64_t{plan.columns}));
  const T* logits = rows.logits + row * rows.classes + first_column;
  const RowCut cut = cut_row(reinterpret_cast<uintptr_t>(logits), columns, sizeof(T));
  let_next_kernel_start();
  const bool finishes = partial == nullptr && threadIdx.x == 0;
  const int64_t target = finishes ? rows.targets[row] : -1;
  const T loose = threadIdx.x < cut.loose ? logits[cut.loose_at(threadIdx.x)] : T(-INFINITY);

  Vector<T> nothing;
#pragma unroll
  for (T& value : nothing.at) value = T(-INFINITY);
  LogSum total;
  T chosen{};
  // Vectors count from a line's edge, so that a warp reads whole lines.
  const T* body = logits + cut.head;
  const int skew = reinterpret_cast<uintptr_t>(body) % kLineBytes / kVectorBytes;
  for (int first = threadIdx.x - skew; first < cut.vectors; first += kLoads * blockDim.x) {
    Vector<T> loaded[kLoads];
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      const int vector = first + k * blockDim.x;
      loaded[k] = nothing;
      if (vector >= 0 && vector < cut.vectors)
        loaded[k] = load_and_evict<Vector<T>>(body + vector * kWidth);
    }
    if (first <= 0 && rows.is_class(target)) chosen = logits[target];
    const auto for_each_logit = [&](auto visit) {
#pragma unroll
      for (const Vector<T>& vector : loaded) {
#pragma unroll
        for (const float logit : widen(vector).at) visit(logit);
      }
    };
    float largest = total.largest;
    for_each_logit([&](float logit) { largest = fmaxf(largest, logit); });
    total.raise_to(largest);
    for_each_logit([&](float logit) { total.add(logit); });
  }
  total.raise_to(loose);
  total.add(static_cast<float>(loose));
  total.join(blockDim.x);
  if (finishes) rows.losses[row] = rows.is_class(target) ? total.minus(chosen) : 0;
  if (partial != nullptr && threadIdx.x == 0) partial[blockIdx.x] = total;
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
  return plan_loss(call->inputs[0].shape[0], call->inputs[0].shape[1], sizeof(T));
}

template <class T>
void launch(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const Rows<T> rows{kj::input<T>(call, 0), kj::input<int64_t>(call, 1), kj::output(call), shape[0],
                     shape[1]};
  const LossPlan plan = plan_for<T>(call);
  const cudaStream_t stream = kj::stream(call);
  const unsigned bands = grid_for(rows.count, plan.tile.rows);
  if (plan.staged) {
    return with_constant<2, 4, 8, 0>(plan.tiny, [&](auto tiny) {
      Launch{bands, plan.tile.threads, plan.shared_bytes}(stream, reduce_tiles<T, tiny()>, rows,
                                                          plan);
    });
  }
  auto* partial = plan.parts == 1 ? nullptr : static_cast<LogSum*>(call->workspace);
  Launch{static_cast<unsigned>(bands * plan.parts), plan.tile.threads}(
      stream, reduce_long_rows<T>, rows, plan, Divider<uint32_t>(plan.parts), partial);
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
