// The matrix product on Hopper: a pipeline from the copy engine to wgmma.
//
// One block stays on each multiprocessor and takes tile after tile of y. Its warps have two roles:
//   the producer   has one thread ask the copy engine for panels of a and w, as far ahead as the
//                  ring of stages allows (stages.cuh).
//   the consumers  are one or two warpgroups. Each multiplies 64 rows of a by the tile's rows of w,
//                  and meanwhile sends off the tile before (results.cuh).
// In a cluster, each block loads its share of those rows of w and multicasts it to all.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/matmul/results.cuh"

namespace kjudge::kernels::matmul {

template <class T, int Columns, bool IsStaggered>
__device__ void consume(const Arguments& arguments, const SharedLayout& shared, int warp) {
  const Plan& plan = arguments.plan;
  const Descriptor a = Descriptor::of(shared.stages) + warp / 4 * kWgmmaRows * kPanelRowBytes;
  const Descriptor w = Descriptor::of(shared.stages) + plan.a_bytes();
  const WindowReader windows(warp, arguments.shape);
  // Every producer of the cluster writes to this block's stages, so each must hear of a free one.
  const auto release = [&](int stage) {
    if (lane_index() < plan.cluster) shared.ring.empty[stage].arrive_in_block(lane_index());
  };
  Results<T, Columns, IsStaggered> results(arguments, shared.outboxes, warp);
  Fragment<Columns> sums{};
  // Or the compiler carries the zeros, and so the sums, as integers. Converting those at each step
  // counts as a use, before which ptxas waits for all the products.
  pin(sums);
  Cursor at;
  for (Job job = Job::first(arguments); !job.is_past_end(arguments);) {
    int last_stage = 0;
    Job next = job;
#pragma unroll 1
    for (int step = 0; step < job.steps; ++step, at.advance(plan.stages)) {
      const int stage = at.stage * plan.stage_bytes();
      const auto start_products = [&](auto left) {
        begin_products(sums);
#pragma unroll
        for (int term = 0; term < kPanelColumns; term += kMmaDepth)
          multiply_transposed<T>(sums, left(term), w + stage + term * kHalfBytes,
                                 step > 0 || term > 0);
        commit_products();
        if (step == 0) next = job.next(arguments);  // so that its divisions hide behind these
      };
      shared.ring.wait_until_full(at);
      if constexpr (IsStaggered) {
        HalfPanel terms = windows.read(shared.stages + stage);
        pin(terms);
        start_products([&](int term) { return terms.at[term / kMmaDepth]; });
        results.send_panel();
        // The next step needs these registers. The other consumer keeps the tensor cores busy.
        wait_for_products<0>();
        __syncwarp();  // one lane frees the stage that all have read
        release(at.stage);
      } else {
        start_products([&](int term) { return a + stage + term * kHalfBytes; });
        wait_for_products<1>();  // this step's products stay queued, so the tensor cores never idle
        if (step > 0) release(last_stage);
        last_stage = at.stage;
        results.send_panel();
      }
    }
    wait_for_products<0>(sums);
    if (!IsStaggered) release(last_stage);
    results.take(sums, job);
    job = next;
  }
  results.finish();
}

/// The block is the plan's consumer warpgroups, and then the producer's. That one gives up most of
/// its registers, and the consumers share them.
template <class T, int Columns, bool IsStaggered>
__global__ void __launch_bounds__(3 * kWarpgroup, 1)
    multiply_in_pipeline(const __grid_constant__ Arguments arguments) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(kSwizzleBytes) char memory[];
  const Plan& plan = arguments.plan;
  const SharedLayout shared(plan, memory);
  const int warp = warp_index();
  const int consumer_warps = plan.rows / kFragmentRows;
  if (warp == consumer_warps && is_elected_lane()) {
    for (int phase = 0; phase < (IsStaggered ? kPhases : 1); ++phase) prefetch(arguments.a[phase]);
    prefetch(arguments.w);
    shared.ring.init(consumer_warps * plan.cluster);
    publish_barriers();
  }
  __syncthreads();
  if (plan.cluster > 1) meet_cluster();  // no block may signal barriers that are not yet set up
  wait_for_earlier_kernel();
  let_next_kernel_start();
  // Each of three warpgroups starts with 168.
  constexpr int kConsumerRegisters = IsStaggered && Columns == 256 ? 240 : 232;
  if (warp < consumer_warps) {
    claim_registers<kConsumerRegisters>();
    consume<T, Columns, IsStaggered>(arguments, shared, warp);
  } else {
    release_registers<3 * 168 - 2 * kConsumerRegisters>();
    if (warp == consumer_warps && is_elected_lane()) produce<IsStaggered>(arguments, shared);
  }
  if (plan.cluster > 1) meet_cluster();  // nor those of a block that has ended
#endif
}

}  // namespace kjudge::kernels::matmul
