// y = softmax(q * transpose(k) / sqrt(D)) * v in each head. All four are [B, H, S, D] halves.
//
// A head takes 4 S^2 D operations, or half as many if causal, on 8 S D bytes. Its S x S scores
// never leave the registers: a block takes a strip of queries through the keys tile by tile, and
// keeps a running softmax (online_softmax.cuh).
//   pipeline:    on Hopper, the copy engine feeds wgmma (pipeline.cuh).
//   portable:    elsewhere, threads load tiles and feed mma (portable.cuh).
//   split keys:  where there are few strips, several blocks share each (splits.cuh).
#pragma once

#include <optional>

#include "cuda/attention/pipeline.cuh"
#include "cuda/attention/portable.cuh"

namespace kjudge::kernels::attention {

inline Shape shape_of(const kj_call* call) {
  const int64_t* sizes = call->inputs[0].shape;
  return {static_cast<int>(sizes[0] * sizes[1]), static_cast<int>(sizes[2]),
          static_cast<int>(sizes[3]), call->params[0] != 0};
}

inline Chip present_chip() { return chip_for(wgmma_probe); }

/// The pipeline's plan, or none where the portable kernel must run.
inline std::optional<Plan> plan_for(const kj_call* call) {
  if (kj_elements(call->inputs) == 0 || !has_wgmma()) return std::nullopt;
  return plan_pipeline(shape_of(call), present_chip());
}

template <class T, int Width, int Consumers>
void launch_with(cudaStream_t stream, int blocks, const Arguments& arguments) {
  Launch{.blocks = static_cast<unsigned>(blocks),
         .threads = (Consumers + 1) * kWarpgroup,
         .shared_bytes = sizeof(Shared<Width, Consumers>)}(
      stream, attend_in_pipeline<T, Width, Consumers>, arguments);
}

template <class T>
kj_status launch_pipeline(const kj_call* call, const Shape& shape, const Plan& plan) {
  const cudaStream_t stream = kj::stream(call);
  Arguments arguments{.shape = shape, .plan = plan};
  const auto describe_heads = [&](CUtensorMap& map, const kj_tensor& tensor, int rows) {
    return describe(map, {tensor.data, shape.length, shape.width, shape.heads}, rows);
  };
  if (!describe_heads(arguments.q, call->inputs[0], plan.queries) ||
      !describe_heads(arguments.k, call->inputs[1], kTileKeys) ||
      !describe_heads(arguments.v, call->inputs[2], kTileKeys) ||
      !describe_heads(arguments.y, call->outputs[0], kFragmentRows))
    return kj_report(call, KJ_FAILED, kNotDescribed);

  const int blocks = std::min(plan.jobs, present_chip().processors);
  if (plan.splits > 1) {
    arguments.partials = Partials::in(call->workspace, shape, plan);
  } else if (shape.causal && plan.strips > 1 && plan.jobs > blocks) {
    // These jobs differ in length, so each goes to the first block that is free. Which block
    // takes a job does not change its result.
    arguments.jobs_taken = static_cast<int*>(call->workspace);
    cudaMemsetAsync(arguments.jobs_taken, 0, sizeof(int), stream);
  }

  if (shape.width == 128) {
    launch_with<T, 128, 2>(stream, blocks, arguments);
  } else {
    with_constant<2, 3>(plan.queries / kWgmmaRows, [&](auto consumers) {
      launch_with<T, 64, consumers()>(stream, blocks, arguments);
    });
  }
  if (plan.splits > 1) {
    Launch{.blocks = grid_for(shape.rows() * shape.width, kMergeThreads * kMergeWidth),
           .threads = kMergeThreads,
           .early = true}(stream, merge_splits<T>, arguments.partials, kj::output<T>(call), shape,
                          plan);
  }
  return kj::cuda_status(call);
}

/// The plan is plan_for(call), unless a test has chosen another.
inline size_t workspace_bytes(const kj_call* call, const std::optional<Plan>& plan) {
  if (!plan) return 0;
  return plan->splits > 1 ? Partials::bytes(shape_of(call), *plan) : sizeof(int);
}

inline kj_status solve(const kj_call* call, const std::optional<Plan>& plan) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const Shape shape = shape_of(call);
  return with_half_type(call, [&](auto type) {
    using T = decltype(type);
    return plan ? launch_pipeline<T>(call, shape, *plan) : launch_portable<T>(call, shape);
  });
}

}  // namespace kjudge::kernels::attention
