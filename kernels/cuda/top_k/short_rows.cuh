// top_k on short rows. An element's place in the output is the number of elements that beat it.
#pragma once

#include "cuda/common/divider.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/top_k/entry.cuh"

namespace kjudge::kernels::select {

template <class T>
__global__ void __launch_bounds__(SelectPlan::kThreads)
    select_by_rank(Rows<T> rows, int rows_per_block, Divider<uint32_t> length) {
  __shared__ Entry entries[SelectPlan::kThreads];
  const int in_block = length.quotient(threadIdx.x);
  const uint32_t index = threadIdx.x - in_block * rows.length;
  const int64_t row = int64_t{blockIdx.x} * rows_per_block + in_block;
  const bool active = in_block < rows_per_block && row < rows.count;
  const Entry mine = active ? entry_of(key_of(rows.row(row)[index]), index) : 0;
  entries[threadIdx.x] = mine;
  __syncthreads();
  if (!active) return;
  const Entry* rivals = entries + in_block * rows.length;
  int rank = 0;
  for (uint32_t at = 0; at < rows.length; ++at) rank += rivals[at] > mine;
  if (rank < rows.k) rows.write(row, rank, index);
}

/// Calls place(rank, entry) for each of the k largest entries of a warp's list.
template <class Place>
__device__ void rank_list(const Entry* list, int count, int k, Place place) {
  __syncwarp();
  for (int at = threadIdx.x % kWarp; at < count; at += kWarp) {
    const Entry mine = list[at];
    int rank = 0;
#pragma unroll 4
    for (int other = 0; other < count; ++other) rank += list[other] > mine;
    if (rank < k) place(rank, mine);
  }
  __syncwarp();
}

/// A warp has one short row in flight, so memory stays busy only with many warps resident.
inline constexpr int kWarpBlocksPerProcessor = resident_blocks(SelectPlan::kThreads, 5);

/// The k-th largest of the lanes' own maxima is a floor that at least k elements reach, and seldom
/// many more. A first pass finds it, and a second lists those elements for ranking.
template <class T>
__global__ void __launch_bounds__(SelectPlan::kThreads, kWarpBlocksPerProcessor)
    select_by_warp(Rows<T> rows) {
  constexpr int kWarps = SelectPlan::kThreads / kWarp;
  constexpr int kLoads = 8;
  constexpr int kBatch = kLoads * kWarp;
  constexpr int kCrowded = 2 * kWarp;
  __shared__ Entry lists[kWarps][kCrowded + kBatch];
  __shared__ Entry leaders[kWarps][kWarp];
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const int64_t row = int64_t{blockIdx.x} * kWarps + warp;
  if (row >= rows.count) return;

  Key keys[kLoads];
  Key largest = 0;
  for (uint32_t first = 0; first < rows.length; first += kBatch) {
    read_keys(keys, rows.row(row), first, rows.length);
#pragma unroll
    for (const Key key : keys) largest = max(largest, key);
  }
  Key floor = 0;
  for (int round = 0; round < rows.k; ++round) {
    const Key next = warp_max(largest);
    if (largest == next) largest = 0;
    if (next != 0) floor = next;  // with ties, the lanes may run out before the rounds do
  }

  Entry* list = lists[warp];
  int count = 0;
  for (uint32_t first = 0; first < rows.length; first += kBatch) {
    if (count > kCrowded) {  // keep the k best, and raise the floor to the last of them
      rank_list(list, count, rows.k, [&](int rank, Entry entry) { leaders[warp][rank] = entry; });
      count = rows.k;
      if (lane < count) list[lane] = leaders[warp][lane];
      floor = key_in(leaders[warp][count - 1]);
    }
    if (rows.length > kBatch) read_keys(keys, rows.row(row), first, rows.length);
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      // Once k are listed, an element that only equals the floor loses to them all.
      const bool passes = keys[i] > floor - (count < rows.k ? 1 : 0);
      const unsigned passing = __ballot_sync(kAllLanes, passes);
      if (passes)
        list[count + __popc(passing & ((1U << lane) - 1))] =
            entry_of(keys[i], first + i * kWarp + lane);
      count += __popc(passing);
    }
  }
  rank_list(list, count, rows.k,
            [&](int rank, Entry entry) { rows.write(row, rank, index_in(entry)); });
}

}  // namespace kjudge::kernels::select
