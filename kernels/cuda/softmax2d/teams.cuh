// softmax2d for columns that are too long for a cluster. A team of blocks holds them in shared
// memory, which is about 26 MB across an H100, and pools its summaries through device memory.
// Whatever does not fit is read again, newest first, and so mostly from L2.
//
// A block waits for its whole team. That cannot deadlock: a team's blocks are neighbours in the
// grid, the GPU starts blocks in order, and no team has more blocks than there are multiprocessors.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/common/mailbox.cuh"
#include "cuda/softmax2d/strand.cuh"
#include "cuda/softmax2d/summary.cuh"

namespace kjudge::kernels::softmax {

/// A column's summary. Its maximum is never NaN, so it never looks like an empty mailbox.
using Posted = Mailbox<uint64_t>;

static __global__ void clear_mailboxes(Posted* mailboxes, int64_t count) {
  let_next_kernel_start();
  const int64_t at = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (at < count) mailboxes[at].clear();
}

/// Unlike a chain of Summary::merge, this lets the exponentials overlap.
template <int Count>
__device__ Summary<1> merge_all(const Summary<1> (&each)[Count]) {
  auto total = Summary<1>::empty();
  float& largest = total.largest.at[0];
#pragma unroll
  for (const Summary<1>& one : each) largest = fmaxf(largest, one.largest.at[0]);
#pragma unroll
  for (const Summary<1>& one : each)
    total.sum.at[0] += one.sum.at[0] * fast_exp(one.largest.at[0] - largest);
  return total;
}

/// Waits for `count` mailboxes that lie `step` apart. It polls them together, since one after
/// another each would cost a trip to L2.
__device__ inline Summary<1> collect(Posted* first, int step, int count) {
  uint64_t seen[TeamPlan::kMostPeeks];
#pragma unroll
  for (int k = 0; k < TeamPlan::kMostPeeks; ++k)
    seen[k] = k < count ? Posted::kEmpty : same_bits<uint64_t>(Summary<1>::empty());
  bool waiting = true;
  for (int polls = 0; waiting; ++polls) {
    if (polls == Posted::kMostPolls) __trap();
#pragma unroll
    for (int k = 0; k < TeamPlan::kMostPeeks; ++k) {
      if (seen[k] == Posted::kEmpty) seen[k] = first[k * step].peek();
    }
    waiting = false;
#pragma unroll
    for (const uint64_t word : seen) waiting |= word == Posted::kEmpty;
  }
  Summary<1> each[TeamPlan::kMostPeeks];
#pragma unroll
  for (int k = 0; k < TeamPlan::kMostPeeks; ++k) each[k] = same_bits<Summary<1>>(seen[k]);
  return merge_all(each);
}

/// Groups of plan.fan blocks post their summaries and read each other's. The first of each group
/// then posts for it at the next level. Every block merges the same values in the same order.
/// `mailboxes` is this thread's column of the stack's.
__device__ inline Summary<1> merge_in_team(Summary<1> total, const TeamPlan& plan, int part,
                                           const Team& mergers, Posted* mailboxes,
                                           Summary<1>* table) {
  wait_for_earlier_kernel();  // which clears the mailboxes
  bool posts = mergers.slice == 0;
#pragma unroll 1
  for (int count = plan.parts, mine = part; count > 1; count = (count + plan.fan - 1) / plan.fan) {
    if (posts) mailboxes[mine * plan.columns()].post(same_bits<uint64_t>(total));
    const int group = mine / plan.fan;
    const int first = group * plan.fan + mergers.slice;
    const int end = mergers.active ? min(count, (group + 1) * plan.fan) : 0;
    total = collect(mailboxes + first * plan.columns(), mergers.slices * plan.columns(),
                    (end - first + mergers.slices - 1) / mergers.slices);
    __syncthreads();  // others may still be reading the last merge's result
    total = mergers.merge(total, table);
    posts &= mine == group * plan.fan;
    mailboxes += count * plan.columns();
    mine = group;
  }
  return total;
}

/// From a thread's summary of its strand to those of its whole columns. All threads call this.
template <class T, int Width>
__device__ Summary<Width> pool(Summary<Width> mine, const Strand<T>& strand,
                               const TeamLayout& layout, int part, Posted* mailboxes,
                               Summary<1>* table) {
  const TeamPlan& plan = layout.plan;
  const int columns = plan.columns();
  const auto wrap = [&](int column) { return column - layout.columns.quotient(column) * columns; };
  // The table has rows of `columns` entries. If the stack spans the plane, they are the block's
  // elements in order, and so begin at a column that depends on the part.
  const bool spans = plan.across == 1;
  const int entries = spans ? plan.threads * Width : layout.lanes.quotient(plan.threads) * columns;
  const int first_column = spans ? part * entries : 0;
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    const int column = strand.column + i;
    const int entry = strand.slice * columns + column;
    if (entry < entries && (spans || (column >= 0 && column < columns)))
      table[entry] = {{{mine.largest.at[i]}}, {{mine.sum.at[i]}}};
  }
  __syncthreads();

  const int slice = layout.columns.quotient(threadIdx.x);
  const int slices = layout.columns.quotient(plan.threads);
  const Team mergers{slice, slices, columns, slice < slices};
  Summary<1> each[2 * Width];  // since more than half of the threads merge
#pragma unroll
  for (int k = 0; k < 2 * Width; ++k) {
    const int entry = threadIdx.x + k * slices * columns;
    each[k] = entry < entries ? table[entry] : Summary<1>::empty();
  }
  __syncthreads();
  auto total = mergers.merge(merge_all(each), table);
  total = merge_in_team(total, plan, part, mergers, mailboxes + wrap(first_column + threadIdx.x),
                        table);
  if (slices == 1) {  // otherwise Team::merge left the totals in the table's first row
    table[threadIdx.x] = total;
    __syncthreads();
  }
  if (!strand.writes) return mine;
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    const Summary<1> one = table[wrap(strand.column + i)];
    mine.largest.at[i] = one.largest.at[0], mine.sum.at[i] = one.sum.at[0];
  }
  return mine;
}

template <class T>
__global__ void __launch_bounds__(TeamPlan::kMostThreads, 1)
    softmax_in_teams(const T* __restrict__ x, T* __restrict__ y,
                     const __grid_constant__ TeamLayout layout, Posted* mailboxes) {
#if __CUDA_ARCH__ >= 900
  constexpr int kWidth = kPerVector<T>;
  constexpr int kAhead = TeamPlan::kAhead;
  extern __shared__ uint4 shared[];
  const TeamPlan& plan = layout.plan;
  const uint32_t stack = layout.parts.quotient(blockIdx.x);
  const int part = blockIdx.x - stack * plan.parts;
  const Strand<T> strand(layout, stack, part, shared);
  typename Strand<T>::Values values;

  auto summary = Summary<kWidth>::empty();
#pragma unroll 1
  for (int batch = -kAhead; batch < plan.batches; ++batch) {
    if (batch >= 0) {
      __pipeline_wait_prior(kAhead - 1);
      strand.take(batch, values);
    }
    const int next = batch + kAhead;
    if (next < plan.batches) strand.fetch(x, next, /*last_time=*/next + plan.slots >= plan.batches);
    __pipeline_commit();
    if (batch < 0 || !strand.reads) continue;
    strand.hide_outside(batch, values);
    summary.add(values);
  }

  auto* table =
      reinterpret_cast<Summary<1>*>(shared + plan.slots * TeamPlan::kBatch * plan.threads);
  summary = pool(summary, strand, layout, part,
                 mailboxes + int64_t{stack} * plan.mailbox_rows * plan.columns(), table);
#pragma unroll
  for (float& sum : summary.sum.at) sum = fast_inverse(sum);

#pragma unroll 1
  for (int batch = plan.batches - 1; batch >= 0 && strand.writes; --batch) {
    if (batch + plan.slots < plan.batches) __pipeline_wait_prior(kAhead - 1);
    strand.take(batch, values);
    if (batch >= plan.slots) strand.fetch(x, batch - plan.slots, /*last_time=*/true);
    __pipeline_commit();
#pragma unroll
    for (auto& row : values) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i)
        row.at[i] = fast_exp(row.at[i] - summary.largest.at[i]) * summary.sum.at[i];
    }
    strand.write(y, batch, values);
  }
#endif
}

template <class T>
void launch_teams(const kj_call* call, const SoftmaxShape& shape, const TeamPlan& plan) {
  const cudaStream_t stream = kj::stream(call);
  auto* mailboxes = static_cast<Posted*>(call->workspace);
  const bool posts = plan.mailboxes() > 0;
  if (posts) {
    clear_mailboxes<<<grid_for(plan.mailboxes(), plan.threads), plan.threads, 0, stream>>>(
        mailboxes, plan.mailboxes());
  }
  const Launch teams{.blocks = static_cast<unsigned>(plan.stacks * plan.parts),
                     .threads = plan.threads,
                     .shared_bytes = plan.shared_bytes(sizeof(T)),
                     .early = posts};
  teams(stream, softmax_in_teams<T>, kj::input<T>(call), kj::output<T>(call),
        TeamLayout(shape, plan), mailboxes);
}

}  // namespace kjudge::kernels::softmax
