// layer_norm on rows that several blocks share, each taking a part: a run of columns.
#pragma once

#include "cuda/common/fast_math.cuh"
#include "cuda/common/launch.cuh"
#include "cuda/common/mailbox.cuh"
#include "cuda/common/relay.cuh"
#include "cuda/layer_norm/moments.cuh"
#include "cuda/layer_norm/plan.hpp"

namespace kjudge::kernels::norm {

struct Part {
  int64_t first_column;
  int columns;

  __device__ Part(int64_t length, int part_columns, int index)
      : first_column(int64_t{index} * part_columns),
        columns(static_cast<int>(min(length - first_column, int64_t{part_columns}))) {}
};

/// A row's moments, by a group of threads. for_each_part(visit) calls visit(index, moments) for
/// each of this thread's parts. The squares about the row's mean are those about a part's mean,
/// plus the squared gap between the two for each element.
template <class T, class ForEachPart>
__device__ Moments join_parts(const Rows<T>& rows, const NormPlan& plan, int threads,
                              ForEachPart for_each_part) {
  const auto last = static_cast<float>(Part(rows.length, plan.columns, plan.parts - 1).columns);
  const auto count = [&](int index) {
    return index == plan.parts - 1 ? last : static_cast<float>(plan.columns);
  };
  float sum = 0;
  for_each_part([&](int index, Moments part) { sum += part.mean * count(index); });
  const float mean = group_sum<0>(sum, threads) * rows.inverse_length;
  float squares = 0;
  for_each_part([&](int index, Moments part) {
    squares += part.squares + count(index) * (part.mean - mean) * (part.mean - mean);
  });
  return {mean, group_sum<1>(squares, threads)};
}

using Posted = Mailbox<uint64_t>;

/// One warp posts the moments of part `index` in a row's mailboxes, and returns the whole row's.
template <class T>
__device__ Moments trade_moments(const Rows<T>& rows, const NormPlan& plan, Posted* mailboxes,
                                 int index, Moments mine) {
  constexpr int kPerLane = NormPlan::kMostInTeam / kWarp;
  const int lane = threadIdx.x % kWarp;
  if (lane == 0) mailboxes[index].post(same_bits<uint64_t>(mine));
  uint64_t seen[kPerLane];
#pragma unroll
  for (int i = 0; i < kPerLane; ++i) seen[i] = i * kWarp + lane < plan.parts ? Posted::kEmpty : 0;
  Posted::await_all(seen, mailboxes + lane, kWarp);
  return join_parts(rows, plan, kWarp, [&](auto visit) {
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      if (i * kWarp + lane < plan.parts) visit(i * kWarp + lane, same_bits<Moments>(seen[i]));
    }
  });
}

/// Reading weight and bias again for each row would double the traffic through L2. So a block keeps
/// to one part, holds its weights and biases in registers, and passes row after row through a
/// relay. The plan.teams blocks of each part divide the rows among them.
///
/// `posted` is [rows, parts], and is followed by a counter of tickets for each part.
template <class T>
__global__ void __launch_bounds__(NormPlan::kCrewThreads + RelayPlan::kMostStages * kWarp, 1)
    normalise_in_teams(Rows<T> rows, NormPlan plan, Posted* posted) {
#if KJ_BULK_COPIES
  __shared__ Moments of_stages[RelayPlan::kMostStages];
  const int index = blockIdx.x % plan.parts;
  const Part part(rows.length, plan.columns, index);
  const int64_t mailboxes = rows.count * plan.parts;
  const Tickets tickets{reinterpret_cast<uint32_t*>(posted + mailboxes + index),
                        static_cast<uint32_t>(rows.count), static_cast<uint32_t>(plan.teams),
                        blockIdx.x / plan.parts};
  const auto relay = relay_for<NormPlan::kCrewThreads>(
      plan.relay, tickets, rows.x, rows.y, rows.count * rows.length, [&](uint32_t row) {
        return Extent{row * rows.length + part.first_column, part.columns};
      });
  relay.start(posted, plan.parts > 1 ? mailboxes : 0);

  if (relay.in_crew()) {
    const HeldColumns<NormPlan::kCrewColumns, NormPlan::kCrewThreads> held(
        rows, part.first_column, part.columns, threadIdx.x);
    relay.work([&](uint32_t /*row*/, int stage, T* staged) {
      held.normalise(staged, Scaler(rows, of_stages[stage]));
    });
  } else {
    relay.keep([&](uint32_t row, int stage, const T* staged) {
      const float mean = warp_sum_staged(staged, part.columns, [](float x) { return x; }) /
                         static_cast<float>(part.columns);
      Moments moments{mean, warp_sum_staged(staged, part.columns,
                                            [&](float x) { return (x - mean) * (x - mean); })};
      if (plan.parts > 1)
        moments = trade_moments(rows, plan, posted + int64_t{row} * plan.parts, index, moments);
      if (threadIdx.x % kWarp == 0) of_stages[stage] = moments;
    });
  }
#endif
}

/// The first of two passes. Blocks are numbered as [parts, rows], and `of_parts` is [rows, parts].
template <class T>
__global__ void measure_parts(Rows<T> rows, NormPlan plan, Moments* of_parts) {
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  const int64_t row = blockIdx.x % static_cast<uint32_t>(rows.count);
  const int index = blockIdx.x / static_cast<uint32_t>(rows.count);
  const Part part(rows.length, plan.columns, index);
  arrival.prepare();
  const T* staged = stage_in(arrival, room, rows.x, rows.count * rows.length,
                             row * rows.length + part.first_column, part.columns);
  let_next_kernel_start();
  arrival.wait();
  const Moments moments =
      measure(kSmallNormBlock, fast_inverse(static_cast<float>(part.columns)), [&](auto visit) {
        for_each_staged(staged, part.columns, threadIdx.x, kSmallNormBlock, visit);
      });
  if (threadIdx.x == 0) of_parts[row * plan.parts + index] = moments;
}

/// One block per row.
template <class T>
__global__ void __launch_bounds__(1024)
    measure_rows(Rows<T> rows, NormPlan plan, const Moments* of_parts, Moments* of_rows) {
  const int64_t row = blockIdx.x;
  let_next_kernel_start();
  wait_for_earlier_kernel();
  const Moments moments = join_parts(rows, plan, blockDim.x, [&](auto visit) {
#pragma unroll 4
    for (int index = threadIdx.x; index < plan.parts; index += blockDim.x)
      visit(index, of_parts[row * plan.parts + index]);
  });
  if (threadIdx.x == 0) of_rows[row] = moments;
}

/// A block of the second pass takes a few rows, so that they share its weights and biases.
template <class T>
struct Patch {
  static constexpr int kMostRows = 4;
  static constexpr int kThreads = 128;
  static constexpr int kColumnsPerThread = 8;
  static constexpr int kColumns = kThreads * kColumnsPerThread;
  static constexpr int kRowBytes = kColumns * sizeof(T) + kLineBytes;
};

/// The second pass, on `bands` bands of `height` rows. It starts with the last columns, which L2
/// still holds from the first.
template <class T>
__global__ void __launch_bounds__(Patch<T>::kThreads)
    normalise_patches(Rows<T> rows, uint32_t bands, int height, const Moments* of_rows) {
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  const uint32_t patch = gridDim.x - 1 - blockIdx.x;
  const int64_t first_row = int64_t{patch % bands} * height;
  const auto count = static_cast<int>(min(rows.count - first_row, int64_t{height}));
  const Part part(rows.length, Patch<T>::kColumns, patch / bands);
  const auto first = [&](int r) { return (first_row + r) * rows.length + part.first_column; };
  const auto room_of = [&](int r) { return room + r * Patch<T>::kRowBytes; };
  arrival.prepare(count);
#pragma unroll 1
  for (int r = 0; r < count; ++r)
    stage_in(arrival, room_of(r), rows.x, rows.count * rows.length, first(r), part.columns);
  const HeldColumns<Patch<T>::kColumnsPerThread, Patch<T>::kThreads> held(
      rows, part.first_column, part.columns, threadIdx.x);
  wait_for_earlier_kernel();
  __shared__ Moments moments[Patch<T>::kMostRows];
  if (threadIdx.x < count) moments[threadIdx.x] = of_rows[first_row + threadIdx.x];
  arrival.wait();
#pragma unroll 1
  for (int r = 0; r < count; ++r) {
    T* staged = staged_at<T>(room_of(r), first(r));
    held.normalise(staged, Scaler(rows, moments[r]));
    stage_out(rows.y + first(r), staged, part.columns);
  }
  finish_stage_out();
}

}  // namespace kjudge::kernels::norm
