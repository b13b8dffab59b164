// The pipeline's jobs and shared memory, and the producer that keeps it filled.
#pragma once

#include "cuda/matmul/staggered.cuh"

namespace kjudge::kernels::matmul {

struct Arguments {
  CUtensorMap a[kPhases]{};  ///< only the first, unless a is staggered
  CUtensorMap w{};
  CUtensorMap y{};
  Shape shape;  ///< as the plan has turned it
  Plan plan;
  uint16_t* unaligned_y{};  ///< set in place of `y` if threads must store it
  float* partials{};        ///< set in place of both if K is split: [splits, M, partial_pitch]
};

/// A block's next piece of work: one tile of y, or one split of it.
struct Job {
  /// Tiles are numbered column by column within bands of this many rows of y. The tiles in flight
  /// then form a rough square, which needs the fewest rows of a and w in L2.
  static constexpr int kBandRows = 2048;

  uint32_t index;
  int row;
  int column;
  int split;
  int first_step;
  int steps;

  __device__ Job(const Arguments& arguments, uint32_t number) : index(number) {
    const Plan& plan = arguments.plan;
    const uint32_t down = plan.down, across = plan.across;
    const uint32_t tile = index % (down * across);
    const uint32_t band_height = kBandRows / (plan.rows * plan.cluster);
    const uint32_t top = tile / (band_height * across) * band_height;
    const uint32_t height = min(band_height, down - top);
    const uint32_t in_band = tile - top * across;
    row = ((top + in_band % height) * plan.cluster + blockIdx.x % plan.cluster) * plan.rows;
    column = in_band / height * plan.columns;
    split = index / (down * across);
    first_step = split * plan.steps;
    steps = min(plan.steps, arguments.shape.steps() - first_step);
  }

  /// The clusters take jobs in rotation.
  __device__ static Job first(const Arguments& arguments) {
    return {arguments, blockIdx.x / arguments.plan.cluster};
  }
  __device__ Job next(const Arguments& arguments) const {
    return {arguments, index + gridDim.x / arguments.plan.cluster};
  }
  __device__ bool is_past_end(const Arguments& arguments) const {
    return split >= arguments.plan.splits;
  }
};

/// Shared memory holds the stages, each some rows of a and then of w; the outboxes; the barriers.
struct SharedLayout {
  uint32_t stages;
  uint32_t outboxes;
  Ring<kMostStages>& ring;

  __device__ SharedLayout(const Plan& plan, char* memory)
      : stages(shared_address(memory)),
        outboxes(stages + plan.stages * plan.stage_bytes()),
        ring(*reinterpret_cast<Ring<kMostStages>*>(memory + (outboxes - stages) +
                                                   plan.outbox_bytes())) {}
};
static_assert(sizeof(Ring<kMostStages>) == kBarrierBytes);

template <bool IsStaggered>
__device__ void produce(const Arguments& arguments, const SharedLayout& shared) {
  const Plan& plan = arguments.plan;
  const int share = blockIdx.x % plan.cluster * (plan.columns / plan.cluster);
  const int bytes =
      plan.stage_bytes() - (plan.rows - plan.copied_rows(arguments.shape)) * kPanelRowBytes;
  Cursor at;
  for (Job job = Job::first(arguments); !job.is_past_end(arguments); job = job.next(arguments)) {
#pragma unroll 1
    for (int step = 0; step < job.steps; ++step, at.advance(plan.stages)) {
      const int term = (job.first_step + step) * kPanelColumns;
      const uint32_t a = shared.stages + at.stage * plan.stage_bytes();
      const uint32_t w = a + plan.a_bytes() + share * kPanelRowBytes;
      MBarrier& landed = shared.ring.refill(at, bytes);
      if constexpr (IsStaggered) {
        load_windows(a, arguments.a, {job.row, term}, landed);
      } else {
        load_panel(a, arguments.a[0], {job.row, term}, landed);
      }
      if (plan.cluster == 1) {
        load_panel(w, arguments.w, {job.column, term}, landed);
      } else {
        multicast_panel(w, arguments.w, {job.column + share, term}, landed, plan.cluster);
      }
    }
  }
}

}  // namespace kjudge::kernels::matmul
