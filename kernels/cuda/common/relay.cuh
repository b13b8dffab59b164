// A pipeline for Hopper, for tiles that must hear from other blocks between being read and written.
//
// A message between blocks takes microseconds, and the more so the more loads are queued. A block
// that loads a tile, waits and stores it would leave memory idle, and many such blocks would crowd
// out each other's messages. So one block stays on each multiprocessor, with a ring of stages, of
// which only a few load at a time while the others wait.
//
// Each stage has a warp of its own, its keeper. The keeper takes a ticket for the next tile, loads
// the tile, and trades summaries with other blocks. The rest of the block, the crew, then rewrites
// the tile in place, and the keeper stores it. So the crew never waits on device memory.
//
// A keeper takes a ticket only when nothing can hold up its load, and a block's tickets rise. So
// the lowest unfinished tile can always be finished, provided that the launch is cooperative.
#pragma once

#include <cooperative_groups.h>

#include "cuda/common/relay_plan.hpp"
#include "cuda/common/staging.cuh"
#include "cuda/common/warp.cuh"

namespace kjudge::kernels {

/// The tiles that some blocks divide among them. Taking them as they come, and not by turns, is
/// worth 4% on an H200.
struct Tickets {
  uint32_t* counter;
  uint32_t tiles;
  uint32_t takers;  ///< blocks
  uint32_t rank;    ///< of this block among them
};

/// Where a tile lies in x, and in y.
struct Extent {
  int64_t first;
  int count;
};

/// The block's first CrewThreads threads are the crew. locate(tile) gives a tile's Extent.
template <int CrewThreads, class T, class Locate>
class Relay {
 public:
  __device__ Relay(RelayPlan plan, Tickets tickets, const T* x, T* y, int64_t size, Locate locate)
      : plan_(plan), tickets_(tickets), x_(x), y_(y), size_(size), locate_(locate) {}

  __device__ static bool in_crew() { return threadIdx.x < CrewThreads; }

  /// Starts the first loads, and meanwhile empties the mailboxes. Every thread of the grid calls.
  template <class Box>
  __device__ void start(Box* mailboxes, int64_t count) const {
    if (threadIdx.x < plan_.stages) {
      Stage& fresh = stage(threadIdx.x);
      fresh.next_in_line.init(1);
      fresh.landed.init(1);
      fresh.summarised.init(kWarp);
      fresh.rewritten.init(CrewThreads);
      show_writes_to_copy_engine();
    }
    __syncthreads();
    if (!in_crew() && kept() < plan_.loading) load(kept() * tickets_.takers + tickets_.rank);
    if (threadIdx.x == 0 && tickets_.rank == 0) *tickets_.counter = plan_.loading * tickets_.takers;
#pragma unroll 1
    for (int64_t at = blockIdx.x * blockDim.x + threadIdx.x; at < count;
         at += gridDim.x * blockDim.x)
      mailboxes[at].clear();
    cooperative_groups::this_grid().sync();
  }

  /// A keeper's life. summarise(tile, stage, elements) leaves what the crew needs in shared memory.
  template <class Summarise>
  __device__ void keep(Summarise summarise) const {
    Stage& mine = stage(kept());
    for (int turn = kept(), lap = 0;; turn += plan_.stages, lap ^= 1) {
      if (turn >= plan_.loading) {
        const int earlier = turn - plan_.loading;
        mine.next_in_line.wait(kept() == 0 ? lap ^ 1 : lap);
        stage(earlier % plan_.stages).landed.wait(earlier / plan_.stages % 2);
        load(__shfl_sync(kAllLanes, lane() == 0 ? atomicAdd(tickets_.counter, 1) : 0, 0));
      }
      mine.landed.wait(lap);
      const uint32_t tile = mine.tile;
      if (tile >= tickets_.tiles) return mine.summarised.arrive();
      const Extent extent = locate_(tile);
      const T* staged = staged_at<T>(room(kept()), extent.first);
      summarise(tile, kept(), staged);
      mine.summarised.arrive();
      mine.rewritten.wait(lap);
      bulk_stage_out(y_ + extent.first, staged, extent.count, lane());
      finish_stage_out(lane());
    }
  }

  /// The crew's life. It calls rewrite(tile, stage, elements) for each tile.
  template <class Rewrite>
  __device__ void work(Rewrite rewrite) const {
    for (Cursor at;; at.advance(plan_.stages)) {
      Stage& next = stage(at.stage);
      next.summarised.wait(at.lap);
      next.landed.wait(at.lap);  // long since, but this is what shows the crew the copy
      const uint32_t tile = next.tile;
      if (tile >= tickets_.tiles) return;
      rewrite(tile, at.stage, staged_at<T>(room(at.stage), locate_(tile).first));
      show_writes_to_copy_engine();
      next.rewritten.arrive();
    }
  }

 private:
  /// Each barrier ends one phase for each tile that passes through the stage.
  struct Stage {
    MBarrier next_in_line;  ///< the stage before has taken its ticket
    MBarrier landed;
    MBarrier summarised;
    MBarrier rewritten;
    uint32_t tile;
  };

  __device__ static Stage& stage(int index) {
    __shared__ Stage stages[RelayPlan::kMostStages];
    return stages[index];
  }
  __device__ char* room(int index) const {
    extern __shared__ __align__(kLineBytes) char rooms[];
    return rooms + index * plan_.stage_bytes;
  }
  __device__ static int lane() { return threadIdx.x % kWarp; }
  __device__ static int kept() { return (threadIdx.x - CrewThreads) / kWarp; }

  /// A ticket past the last tile loads nothing, and tells the keeper and the crew to stop.
  __device__ void load(uint32_t tile) const {
    Stage& mine = stage(kept());
    __syncwarp();  // every lane is past its waits before the barriers move on
    if (lane() == 0) mine.tile = tile;
    if (tile < tickets_.tiles) {
      const Extent extent = locate_(tile);
      stage_in_by(lane(), room(kept()), x_, size_, extent.first, extent.count,
                  [&](void* to, const void* from, int bytes) {
                    __syncwarp();
                    if (lane() == 0) bulk_load(mine.landed, to, from, bytes);
                  });
    } else {
      if (lane() == 0) mine.landed.arrive();
    }
    if (lane() == 0) stage(kept() + 1 == plan_.stages ? 0 : kept() + 1).next_in_line.arrive();
  }

  RelayPlan plan_;
  Tickets tickets_;
  const T* x_;
  T* y_;
  int64_t size_;
  Locate locate_;
};

template <int CrewThreads, class T, class Locate>
__device__ auto relay_for(RelayPlan plan, Tickets tickets, const T* x, T* y, int64_t size,
                          Locate locate) {
  return Relay<CrewThreads, T, Locate>(plan, tickets, x, y, size, locate);
}

/// The sum of term(value) over a staged run, by one warp. Having no other warp to hide its waits,
/// it keeps several loads and several sums going.
template <class T, class Term>
__device__ float warp_sum_staged(const T* run, int length, Term term) {
  constexpr int kWidth = kPerVector<T>;
  const int lane = threadIdx.x % kWarp;
  const RowCut cut = cut_row(shared_address(run), length, sizeof(T));
  float sums[kWidth] = {};
#pragma unroll 8
  for (int vector = lane; vector < cut.vectors; vector += kWarp) {
    const auto values = widen(load<Vector<T>>(run + cut.head + vector * kWidth));
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sums[i] += term(values.at[i]);
  }
  float sum = lane < cut.loose ? term(static_cast<float>(run[cut.loose_at(lane)])) : 0;
#pragma unroll
  for (const float part : sums) sum += part;
  return warp_sum(sum);
}

}  // namespace kjudge::kernels
