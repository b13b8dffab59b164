// layer_norm on rows that several blocks share, each taking a part: a run of columns.
#pragma once

#include "cuda/common/fast_math.cuh"
#include "cuda/common/grid_barrier.cuh"
#include "cuda/common/launch.cuh"
#include "cuda/common/mailbox.cuh"
#include "cuda/common/staging.cuh"
#include "cuda/layer_norm/moments.cuh"
#include "cuda/layer_norm/plan.hpp"

namespace kjudge::kernels::norm {

inline constexpr int kThreads = NormPlan::kPartThreads;
inline constexpr int kColumns = NormPlan::kColumns;

struct Part {
  int64_t first_column;
  int columns;

  __device__ Part(int64_t length, const NormPlan& plan, int index)
      : first_column(int64_t{index} * plan.part_columns),
        columns(static_cast<int>(min(length - first_column, int64_t{plan.part_columns}))) {}

  /// This thread's elements of the part that begins at `from`, and zeros past its end.
  template <class T>
  __device__ Pack<T, 1> read(const T* from, int k) const {
    return {has(k) ? from[k * kThreads + threadIdx.x] : T()};
  }

  __device__ bool has(int k) const {
    return k * kThreads < columns - static_cast<int>(threadIdx.x);
  }

  template <class T>
  __device__ Moments moments(const T* from) const {
    float values[kColumns];
#pragma unroll
    for (int k = 0; k < kColumns; ++k) values[k] = read(from, k).at[0];
    return measure(kThreads, fast_inverse(static_cast<float>(columns)), [&](auto visit) {
#pragma unroll
      for (int k = 0; k < kColumns; ++k) {
        if (has(k)) visit(values[k]);
      }
    });
  }
};

/// A row's moments, from those of its parts, which read(part) gives. The squares about the row's
/// mean are those about a part's mean, plus the squared gap between the two for each element.
template <class T, class Read>
__device__ Moments join_parts(const Rows<T>& rows, const NormPlan& plan, int threads, Read read) {
  const auto for_each_part = [&](auto visit) {
#pragma unroll 1
    for (int part = threadIdx.x & (threads - 1); part < plan.parts; part += threads)
      visit(read(part), static_cast<float>(Part(rows.length, plan, part).columns));
  };
  float sum = 0;
  for_each_part([&](Moments part, float count) { sum += part.mean * count; });
  const float mean = group_sum<0>(sum, threads) * rows.inverse_length;
  float squares = 0;
  for_each_part([&](Moments part, float count) {
    squares += part.squares + count * (part.mean - mean) * (part.mean - mean);
  });
  return {mean, group_sum<1>(squares, threads)};
}

using Posted = Mailbox<uint64_t>;

/// Each team of plan.parts blocks takes every plan.teams-th row. The launch is cooperative.
///
/// Reading weight and bias again for each row would double the traffic through L2. So a block keeps
/// to its columns, holds their weights and biases in registers, and walks down the rows. It posts a
/// row's moments in `posted`, which is [rows, parts], one turn before the team needs them, and
/// later rows are loading meanwhile. So memory need not wait for the team.
template <class T>
__global__ void __launch_bounds__(kThreads, 2)
    normalise_in_teams(Rows<T> rows, NormPlan plan, Posted* posted) {
#if KJ_BULK_COPIES
  constexpr int kStages = NormPlan::kStages;
  extern __shared__ __align__(kLineBytes) char rooms[];
  __shared__ Arrival arrivals[kStages];
  const int team = blockIdx.x / plan.parts;
  const int index = blockIdx.x % plan.parts;
  const Part part(rows.length, plan, index);
  const auto turns = static_cast<uint32_t>(rows.count - team + plan.teams - 1) / plan.teams;

  const auto row = [&](uint32_t turn) { return int64_t{turn * plan.teams + team}; };
  const auto first = [&](uint32_t turn) { return row(turn) * rows.length + part.first_column; };
  const auto room = [&](uint32_t turn) {
    return rooms + turn % kStages * NormPlan::stage_bytes(sizeof(T));
  };
  const auto mailboxes = [&](uint32_t turn) { return posted + row(turn) * plan.parts; };
  const auto fetch = [&](uint32_t turn) {
    if (turn >= turns || threadIdx.x >= kWarp) return;
    stage_in(arrivals[turn % kStages], room(turn), rows.x, rows.count * rows.length, first(turn),
             part.columns);
  };
  const auto post_moments = [&](uint32_t turn) {
    arrivals[turn % kStages].wait(turn / kStages);
    const Moments moments = part.moments(staged_at<T>(room(turn), first(turn)));
    if (threadIdx.x == 0) mailboxes(turn)[index].post(same_bits<uint64_t>(moments));
  };

  for (Arrival& arrival : arrivals) arrival.prepare();
  for (uint32_t turn = 0; turn + 1 < kStages; ++turn) fetch(turn);
#pragma unroll 1
  for (uint32_t turn = threadIdx.x; turn < turns; turn += kThreads) mailboxes(turn)[index].clear();
  GridBarrier all_cleared(/*one_cluster=*/false);
  all_cleared.arrive();
  float weights[kColumns];
  float biases[kColumns];
#pragma unroll
  for (int k = 0; k < kColumns; ++k) {
    weights[k] = part.read(rows.weight + part.first_column, k).at[0];
    biases[k] = part.read(rows.bias + part.first_column, k).at[0];
  }
  all_cleared.wait();
  post_moments(0);

  // Where a warp has a lane for each part, every warp joins them by itself and needs no barrier.
  const int joiners = plan.parts <= kWarp ? kWarp : kThreads;
  const int mine = threadIdx.x & (joiners - 1);
  for (uint32_t turn = 0; turn < turns; ++turn) {
    uint64_t seen = mine < plan.parts ? mailboxes(turn)[mine].peek() : 0;
    if (turn + 1 < turns) post_moments(turn + 1);
    finish_stage_out();  // of the last turn, whose room is now filled again
    fetch(turn + kStages - 1);
    if (mine < plan.parts) seen = mailboxes(turn)[mine].await(seen);
    const Scaler scaler(
        rows, join_parts(rows, plan, joiners, [&](int) { return same_bits<Moments>(seen); }));

    // Past the part's end the room holds leftovers, which are never written out.
    T* staged = staged_at<T>(room(turn), first(turn));
    T* column = staged + threadIdx.x;
#pragma unroll
    for (int k = 0; k < kColumns; ++k)
      column[k * kThreads] = scaler(column[k * kThreads], weights[k], biases[k]);
    stage_out(rows.y + first(turn), staged, part.columns);
  }
  finish_stage_out();
#endif
}

/// The first of two passes. Blocks are numbered as [parts, rows], and `of_parts` is [rows, parts].
template <class T>
__global__ void __launch_bounds__(kThreads)
    measure_parts(Rows<T> rows, NormPlan plan, Moments* of_parts) {
  const int64_t row = blockIdx.x % static_cast<uint32_t>(rows.count);
  const int index = blockIdx.x / static_cast<uint32_t>(rows.count);
  const Part part(rows.length, plan, index);
  let_next_kernel_start();
  const Moments moments = part.moments(rows.x + row * rows.length + part.first_column);
  if (threadIdx.x == 0) of_parts[row * plan.parts + index] = moments;
}

/// One block per row.
template <class T>
__global__ void measure_rows(Rows<T> rows, NormPlan plan, const Moments* of_parts,
                             Moments* of_rows) {
  const int64_t row = blockIdx.x;
  let_next_kernel_start();
  wait_for_earlier_kernel();
  const Moments moments = join_parts(rows, plan, blockDim.x,
                                     [&](int part) { return of_parts[row * plan.parts + part]; });
  if (threadIdx.x == 0) of_rows[row] = moments;
}

/// A block of the second pass takes a few rows, so that they share its weights and biases in L1.
struct Patch {
  static constexpr int kRows = 2;
  static constexpr int kColumnsPerThread = 8;
  static constexpr int kColumns = kThreads * kColumnsPerThread;

  /// The patches side by side in a row, whose columns may move left by up to a warp.
  static unsigned across(int64_t length) { return grid_for(length + kWarp - 1, kColumns); }
};

/// The second pass. It starts with the last columns, which L2 still holds from the first.
template <class T>
__global__ void __launch_bounds__(kThreads)
    normalise_patches(Rows<T> rows, uint32_t bands, const Moments* of_rows) {
  const uint32_t patch = gridDim.x - 1 - blockIdx.x;
  const int64_t first_row = int64_t{patch % bands} * Patch::kRows;
  const int64_t first_column = int64_t{patch / bands} * Patch::kColumns;
  const auto before = static_cast<int>(min(first_column, int64_t{kWarp}));
  const auto after = static_cast<int>(min(rows.length - first_column, int64_t{Patch::kColumns}));
  // Each row's columns move left by up to a warp, so that a warp writes whole sectors.
  const auto for_each_element = [&](auto visit) {
#pragma unroll
    for (int r = 0; r < Patch::kRows; ++r) {
      if (first_row + r >= rows.count) break;
      const int64_t start = (first_row + r) * rows.length + first_column;
      const int mine = threadIdx.x - static_cast<uint32_t>(start) % kWarp;
#pragma unroll
      for (int k = 0; k < Patch::kColumnsPerThread; ++k) {
        const int at = mine + k * kThreads;
        if (at >= -before && at < after) visit(r, k, start + mine, first_column + mine);
      }
    }
  };
  T x[Patch::kRows][Patch::kColumnsPerThread];
  for_each_element(
      [&](int r, int k, int64_t at, int64_t) { x[r][k] = __ldcs(rows.x + at + k * kThreads); });
  wait_for_earlier_kernel();
  Moments moments[Patch::kRows];
#pragma unroll
  for (int r = 0; r < Patch::kRows; ++r) moments[r] = of_rows[min(first_row + r, rows.count - 1)];
  for_each_element([&](int r, int k, int64_t at, int64_t column) {
    rows.y[at + k * kThreads] =
        Scaler(rows, moments[r])(x[r][k], __ldg(rows.weight + column + k * kThreads),
                                 __ldg(rows.bias + column + k * kThreads));
  });
}

}  // namespace kjudge::kernels::norm
