// The carry into a tile: the sum of what earlier tiles hold of its first row.
//
// The usual decoupled look-back adds whichever partial sums happen to be ready, so its roundings
// change from run to run. Here the totals form a fixed tree. Each tile posts its total at level 0,
// and the last of every 32 nodes posts their sum one level up. A tile's carry is the sum, over the
// levels, of the earlier siblings of its ancestor. No node waits for a carry, so a wait is a few
// trips to L2 however long the row is.
//
// A node's total covers only the row that is open at the node's end.
//
// A tile waits only for tiles of a lower index, and the GPU starts blocks in that order.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/common/mailbox.cuh"
#include "cuda/common/warp.cuh"
#include "cuda/prefix_sum/plan.hpp"

namespace kjudge::kernels::scan {

using Total = Mailbox<uint32_t>;

__global__ void clear_totals(Total* totals, int count) {
  let_next_kernel_start();
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) totals[at].clear();
}

/// One warp posts this tile's `total` and returns its carry. The tile's first row began in tile
/// `first_tile`, and `one_row` says that no other row begins in this one.
__device__ inline float exchange_totals(const ScanPlan& plan, Total* totals, int first_tile,
                                        bool one_row, float total) {
  const int tile = blockIdx.x;
  const int lane = threadIdx.x % kWarp;
  const auto ancestor = [](int of, int level) { return of >> (level * ScanPlan::kLevelBits); };
  const auto sibling = [&](int level) { return ancestor(tile, level) / kWarp * kWarp + lane; };
  const auto post = [&](int level, float sum) {
    if (lane == 0)
      totals[plan.level_start[level] + ancestor(tile, level)].post(__float_as_uint(sum));
  };
  wait_for_earlier_kernel();
  post(0, total);

  // All levels are read at once, since most of their totals were posted long ago.
  uint32_t seen[ScanPlan::kLevels];
#pragma unroll
  for (int level = 0; level < ScanPlan::kLevels; ++level) {
    const int node = sibling(level);
    const bool wanted = node >= ancestor(first_tile, level) && node < ancestor(tile, level);
    seen[level] = wanted ? totals[plan.level_start[level] + node].peek() : 0;
  }
  float carry = 0;
  bool last_child = true;
#pragma unroll
  for (int level = 0; level < ScanPlan::kLevels; ++level) {
    if (ancestor(first_tile, level) < ancestor(tile, level)) {
      Total& mine = totals[plan.level_start[level] + sibling(level)];
      carry += warp_sum(__uint_as_float(mine.await(seen[level])));
    }
    last_child = last_child && ancestor(tile, level) % kWarp == kWarp - 1;
    if (last_child && level + 1 < ScanPlan::kLevels)
      post(level + 1, one_row ? carry + total : total);
  }
  return carry;
}

}  // namespace kjudge::kernels::scan
