// top_k on long rows, by a tree of maxima.
//
// Cut a row into groups of 32 neighbours, and rank the groups by their maxima. The k largest
// elements all lie in the k best groups: each group ahead of an element's own holds an element
// that beats it. So one pass at memory's speed leaves a problem a 32nd of the size, and the same
// holds for that. A block then walks down the levels, and looks at only 32k nodes of each, whatever
// the values are.
#pragma once

#include "cuda/common/divider.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/top_k/block_select.cuh"

namespace kjudge::kernels::select {

/// Groups that a warp reads at once. A load is one element, so it takes many to keep memory busy.
inline constexpr int kGroupsPerWarp = 16;

/// Builds a level from the one below, which is x or else keys.
template <class T>
__global__ void __launch_bounds__(SelectPlan::kThreads)
    take_maxima(const T* below, uint32_t below_size, Key* level, uint32_t size, int64_t rows,
                Divider<uint32_t> warps_per_row) {
  const uint32_t warp = blockIdx.x * (SelectPlan::kThreads / kWarp) + threadIdx.x / kWarp;
  const int64_t row = warps_per_row.quotient(warp);
  const uint32_t first = (warp - row * warps_per_row.divisor()) * kGroupsPerWarp;
  const uint32_t lane = threadIdx.x % kWarp;
  wait_for_earlier_kernel();
  let_next_kernel_start();
  if (row >= rows) return;
  Key keys[kGroupsPerWarp];
  read_keys(keys, below + row * below_size, first * SelectPlan::kFan, below_size);
  Key mine = 0;
#pragma unroll
  for (int group = 0; group < kGroupsPerWarp; ++group) {
    const Key largest = warp_max(keys[group]);
    if (lane == group) mine = largest;
  }
  if (lane < kGroupsPerWarp && first + lane < size) level[row * size + first + lane] = mine;
}

/// The nodes of one level that are still in the running: the children of the k `parents`, or at the
/// top, where there are none, all of them.
template <class T>
struct Nodes {
  const T* row;
  const Key* keys;  ///< null at level 0, which is the row
  uint32_t size;
  const Entry* parents;
  int count;

  template <class Visit>
  __device__ void operator()(Visit visit) const {
    if (keys == nullptr) return read(row, visit);
    read(keys, visit);
  }

  template <class Stored, class Visit>
  __device__ void read(const Stored* from, Visit visit) const {
    constexpr int kRun = 4;  ///< neighbours, which share the work of finding their place
    constexpr int kRuns = 4;
    for (int first = threadIdx.x * kRun; first < count; first += kRuns * kRun * blockDim.x) {
      uint32_t starts[kRuns];
      Stored values[kRuns][kRun];
      const auto for_each_node = [&](auto use) {
#pragma unroll
        for (int run = 0; run < kRuns; ++run) {
          const uint32_t left = size - min(starts[run], size);
#pragma unroll
          for (int i = 0; i < kRun; ++i) {
            if (i < left) use(values[run][i], starts[run], i);
          }
        }
      };
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        const int at = first + run * kRun * blockDim.x;
        starts[run] = at < count ? index_of(at) : size;
      }
      for_each_node([&](Stored& value, uint32_t start, int i) { value = (from + start)[i]; });
      for_each_node(
          [&](Stored value, uint32_t start, int i) { visit(entry_of(key_of(value), start + i)); });
    }
  }

  __device__ uint32_t index_of(uint32_t at) const {
    if (parents == nullptr) return at;
    return index_in(parents[at / SelectPlan::kFan]) * SelectPlan::kFan + at % SelectPlan::kFan;
  }
};

/// One block per row. Shared memory holds plan.sorted chosen entries, and plan.listed candidates.
template <class T>
__global__ void __launch_bounds__(SelectPlan::kMostThreads)
    select_by_block(Rows<T> rows, const __grid_constant__ SelectPlan plan, const Key* tree) {
  extern __shared__ Entry chosen[];
  Entry* list = chosen + plan.sorted;
  const int64_t row = blockIdx.x;
  wait_for_earlier_kernel();

  Entry floor = 0;  // k nodes of the level are known to reach it
  int count = 0;
  for (int level = plan.levels; level >= 0; --level) {
    const bool top = level == plan.levels;
    const uint32_t size = plan.size[level];
    const Nodes<T> nodes{
        rows.row(row), level == 0 ? nullptr : tree + plan.start[level] + row * size, size,
        top ? nullptr : chosen, top ? static_cast<int>(size) : rows.k * SelectPlan::kFan};
    // Few children reach their parents' floor, as a rule, so they fit the list at the first try.
    count =
        top && nodes.count > plan.listed ? nodes.count : gather(nodes, floor, list, plan.listed);
    Cutoff cutoff = no_cutoff(count);
    if (count > plan.listed) {
      cutoff = raise_cutoff(cutoff, nodes, rows.k, plan.listed);
      count = gather(nodes, cutoff.floor, list, plan.listed);
    }
    const auto listed = [list, count](auto visit) {
      for (int at = threadIdx.x; at < count; at += blockDim.x) visit(list[at]);
    };
    cutoff = raise_cutoff(cutoff, listed, rows.k, level == 0 ? plan.sorted : rows.k);
    count = gather(listed, cutoff.floor, chosen, plan.sorted);
    // The same key, at the index of its last child.
    floor = max(floor, cutoff.floor);
    floor =
        entry_of(key_in(floor), index_in(floor) << SelectPlan::kFanBits | (SelectPlan::kFan - 1));
  }

  for (int at = count + threadIdx.x; at < plan.sorted; at += blockDim.x) chosen[at] = 0;
  sort_entries(chosen, plan.sorted);
  for (int rank = threadIdx.x; rank < rows.k; rank += blockDim.x)
    rows.write(row, rank, index_in(chosen[rank]));
}

}  // namespace kjudge::kernels::select
