// The matrix product on Hopper: a pipeline from the copy engine to wgmma.
//
// One block stays on each multiprocessor and takes tile after tile of y. Its warps have two roles:
//   the producer   has one thread ask the copy engine for panels of a and w, as far ahead as the
//                  ring of stages allows. It runs on into the next tile while this one is stored.
//   the consumers  are one or two warpgroups. Each multiplies 64 rows of a by the tile's rows of w.
// In a cluster, each block loads its share of those rows of w and multicasts it to all.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/common/tensor_copy.cuh"
#include "cuda/common/wgmma.cuh"
#include "cuda/matmul/plan.hpp"

namespace kjudge::kernels::matmul {

struct Arguments {
  CUtensorMap a{};
  CUtensorMap w{};
  CUtensorMap y{};
  Shape shape;
  Plan plan;
  uint16_t* unaligned_y{};  ///< set in place of `y` if its rows are not whole vectors
  float* partials{};        ///< set in place of both if K is split: [splits, M, partial_pitch]
};

/// A block's next piece of work: one tile of y, or one split of it.
struct Job {
  /// Tiles are numbered column by column within bands of this many rows of y. The tiles in flight
  /// then form a rough square, which needs the fewest rows of a and w in L2.
  static constexpr int kBandRows = 2048;

  int row;
  int column;
  int split;
  int first_step;
  int steps;

  __device__ Job(const Arguments& arguments, uint32_t index) {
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
};

template <class Body>
__device__ void for_each_job(const Arguments& arguments, Body body) {
  const uint32_t cluster = arguments.plan.cluster, jobs = arguments.plan.jobs();
  for (uint32_t index = blockIdx.x / cluster; index < jobs; index += gridDim.x / cluster)
    body(Job(arguments, index));
}

/// Shared memory holds the stages, each a panel of a and then one of w; the outboxes; the barriers.
struct SharedLayout {
  uint32_t stages;
  uint32_t outboxes;
  Ring<kMostStages>& ring;

  __device__ SharedLayout(const Plan& plan, char* memory)
      : stages(shared_address(memory)),
        outboxes(stages + plan.stages * plan.stage_bytes()),
        ring(*reinterpret_cast<Ring<kMostStages>*>(memory + (outboxes - stages) +
                                                   plan.consumers() * kOutboxBytes)) {}
};
static_assert(sizeof(Ring<kMostStages>) == kBarrierBytes);

__device__ inline void produce(const Arguments& arguments, const SharedLayout& shared) {
  const Plan& plan = arguments.plan;
  const int share = blockIdx.x % plan.cluster * (plan.columns / plan.cluster);
  Cursor at;
  for_each_job(arguments, [&](const Job& job) {
#pragma unroll 1
    for (int step = 0; step < job.steps; ++step, at.advance(plan.stages)) {
      const int term = (job.first_step + step) * kPanelColumns;
      const uint32_t a = shared.stages + at.stage * plan.stage_bytes();
      const uint32_t w = a + (plan.rows + share) * kPanelRowBytes;
      MBarrier& landed = shared.ring.refill(at, plan.stage_bytes());
      load_panel(a, arguments.a, {job.row, term}, landed);
      if (plan.cluster == 1) {
        load_panel(w, arguments.w, {job.column, term}, landed);
      } else {
        multicast_panel(w, arguments.w, {job.column + share, term}, landed, plan.cluster);
      }
    }
  });
}

/// Stores a warp's 16 rows of one split's sums, as they are.
template <int Columns>
__device__ void store_partial(const Arguments& arguments, const Fragment<Columns>& sums, int split,
                              Corner corner) {
  const int64_t pitch = arguments.plan.across * Columns;
  float* first =
      arguments.partials + (split * arguments.shape.m + corner.row) * pitch + corner.column;
  store_fragment(sums, first, pitch, arguments.shape.m - corner.row, Columns);
}

/// Does the copy engine's work where y's rows start at any even address.
__device__ inline void send_unaligned(const Arguments& arguments, const Outbox& outbox, Corner to) {
  const Shape& shape = arguments.shape;
  const int rows = min(int64_t{kFragmentRows}, shape.m - to.row);
  uint16_t* line = arguments.unaligned_y + to.row * shape.n + to.column;
#pragma unroll 4
  for (int row = 0; row < rows; ++row, line += shape.n) {
#pragma unroll
    for (int first = 0; first < kPanelColumns; first += kWarp) {
      const int column = first + lane_index();
      if (to.column + column < shape.n) line[column] = outbox.bits(row, column);
    }
  }
}

template <class T, int Columns>
__device__ void consume(const Arguments& arguments, const SharedLayout& shared, int warp) {
  const Plan& plan = arguments.plan;
  const Descriptor a = Descriptor::of(shared.stages) + warp / 4 * kWgmmaRows * kPanelRowBytes;
  const Descriptor w = Descriptor::of(shared.stages) + plan.rows * kPanelRowBytes;
  // Every producer of the cluster writes to this block's stages, so each must hear of a free one.
  const auto release = [&](int stage) {
    if (lane_index() < plan.cluster) shared.ring.empty[stage].arrive_in_block(lane_index());
  };
  Outbox outbox(shared.outboxes, warp);
  Fragment<Columns> sums{};
  // Or the compiler carries the zeros, and so the sums, as integers. Converting those at each step
  // counts as a use, before which ptxas waits for all the products.
  pin(sums);
  Cursor at;
  for_each_job(arguments, [&](const Job& job) {
    int last_stage = 0;
#pragma unroll 1
    for (int step = 0; step < job.steps; ++step, at.advance(plan.stages)) {
      const int stage = at.stage * plan.stage_bytes();
      shared.ring.wait_until_full(at);
      begin_products(sums);
#pragma unroll
      for (int term = 0; term < kPanelColumns; term += kMmaDepth) {
        multiply_transposed<T>(sums, a + stage + term * kHalfBytes, w + stage + term * kHalfBytes,
                               step > 0 || term > 0);
      }
      commit_products();
      wait_for_products<1>();  // this step's products stay queued, so the tensor cores never idle
      if (step > 0) release(last_stage);
      last_stage = at.stage;
    }
    wait_for_products<0>(sums);
    release(last_stage);

    const int row = job.row + warp * kFragmentRows;
    if (arguments.partials) return store_partial(arguments, sums, job.split, {row, job.column});
#pragma unroll
    for (int panel = 0; panel < Columns / kPanelColumns; ++panel) {
      const Corner corner{row, job.column + panel * kPanelColumns};
      outbox.fill<T>(sums, panel);
      if (arguments.unaligned_y) {
        send_unaligned(arguments, outbox, corner);
      } else {
        outbox.send(arguments.y, corner);
      }
    }
  });
  outbox.wait_for_copies();
}

/// The block is the plan's consumer warpgroups, and then the producer's warp.
template <class T, int Columns>
__global__ void __launch_bounds__(2 * kWarpgroup + kWarp, 1)
    multiply_in_pipeline(const __grid_constant__ Arguments arguments) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(kSwizzleBytes) char memory[];
  const Plan& plan = arguments.plan;
  const SharedLayout shared(plan, memory);
  const int warp = warp_index();
  const int consumer_warps = plan.rows / kFragmentRows;
  if (warp == consumer_warps && is_elected_lane()) {
    prefetch(arguments.a);
    prefetch(arguments.w);
    shared.ring.init(consumer_warps * plan.cluster);
    publish_barriers();
  }
  __syncthreads();
  if (plan.cluster > 1) meet_cluster();  // no block may signal barriers that are not yet set up
  wait_for_earlier_kernel();
  let_next_kernel_start();
  if (warp < consumer_warps) {
    consume<T, Columns>(arguments, shared, warp);
  } else if (is_elected_lane()) {
    produce(arguments, shared);
  }
  if (plan.cluster > 1) meet_cluster();  // nor those of a block that has ended
#endif
}

}  // namespace kjudge::kernels::matmul
