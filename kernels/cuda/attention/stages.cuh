// The pipeline's shared memory, and the producer that keeps it filled.
#pragma once

#include "cuda/attention/splits.cuh"
#include "cuda/common/outbox.cuh"

namespace kjudge::kernels::attention {

struct Arguments {
  CUtensorMap q{};
  CUtensorMap k{};
  CUtensorMap v{};
  CUtensorMap y{};
  Shape shape;
  Plan plan;
  Partials partials{};  ///< used in place of y if the keys are split
  int* jobs_taken{};    ///< starts at 0; or null, and then the blocks take jobs in rotation
};

/// A ring of tiles, each Rows x Width halves as one or two panels.
template <int Rows, int Width, int Stages>
struct alignas(kSwizzleBytes) Tiles {
  static constexpr int kPanelBytes = Rows * kPanelRowBytes;
  static constexpr int kBytes = Rows * Width * kHalfBytes;

  char data[Stages][kBytes];
  Ring<Stages> ring;
  Job jobs[Stages];  ///< for q only: whose queries each stage holds

  __device__ uint32_t address(Cursor at) const { return shared_address(data) + at.stage * kBytes; }

  /// Where a column starts in a tile's first row.
  __device__ static constexpr int offset(int column) {
    return column / kPanelColumns * kPanelBytes + column % kPanelColumns * kHalfBytes;
  }

  /// For the producer: starts to fill the stage once it is free, and moves on.
  __device__ void load(Cursor& at, const CUtensorMap& map, int head, int row) {
    MBarrier& landed = ring.refill(at, kBytes);
#pragma unroll
    for (int column = 0; column < Width; column += kPanelColumns)
      load_panel(address(at) + offset(column), map, {row, column, head}, landed);
    at.advance(Stages);
  }

  /// For each consumer warp: frees the stage, and moves on.
  __device__ void release(Cursor& at) {
    ring.empty[at.stage].arrive_as_warp();
    at.advance(Stages);
  }

  /// The same, where the ring counts threads. One lane's arrival does not order another's reads.
  __device__ void release_as_thread(Cursor& at) {
    ring.empty[at.stage].arrive();
    at.advance(Stages);
  }
};

/// At D = 128, and at 64 with three consumers, this is all of the 227 KiB that a block may have.
template <int Width, int Consumers>
struct Shared {
  static constexpr int kKeyStages = Width == 128 ? 2 : 4;

  char outboxes[Consumers][kOutboxBytes];
  Tiles<Consumers * kWgmmaRows, Width, 2> q;
  Tiles<kTileKeys, Width, kKeyStages> k;
  Tiles<kTileKeys, Width, kKeyStages> v;
};

/// One thread's work. It chooses the block's jobs, and tells the consumers of each along with its
/// queries. An empty job tells them to stop.
template <int Width, int Consumers>
__device__ void produce(const Arguments& arguments, Shared<Width, Consumers>& shared) {
  const auto next = [&](int index) -> int {
    return gridDim.x + (arguments.jobs_taken ? atomicAdd(arguments.jobs_taken, 1) : index);
  };
  Cursor q, k, v;
  // Values follow one tile behind keys, which is the order in which the consumers need them.
  int last_head = -1, last_key = 0;
  const auto load_last_values = [&] {
    if (last_head >= 0) shared.v.load(v, arguments.v, last_head, last_key);
  };
  for (int index = blockIdx.x; index < arguments.plan.jobs; index = next(index)) {
    const Job job = arguments.plan.job(arguments.shape, index);
    if (job.empty()) continue;
    shared.q.ring.wait_until_empty(q);
    shared.q.jobs[q.stage] = job;
    shared.q.load(q, arguments.q, job.head, job.first_query);
#pragma unroll 1
    for (int key = job.first_key; key < job.end_key; key += kTileKeys) {
      shared.k.load(k, arguments.k, job.head, key);
      load_last_values();
      last_head = job.head, last_key = key;
    }
  }
  load_last_values();
  shared.q.ring.wait_until_empty(q);
  shared.q.jobs[q.stage] = {};
  shared.q.ring.full[q.stage].arrive();
}

}  // namespace kjudge::kernels::attention
