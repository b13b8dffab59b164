// y = a * transpose(w), with float sums. a is [M, K], w is [N, K] and y is [M, N], all halves.
//
// That is 2MNK operations on 2(MK + NK + MN) bytes. Hopper's tensor cores can do 200 to 300
// operations while memory delivers a byte, so they set the pace unless a size is below that.
//   pipeline:  on Hopper, the copy engine feeds wgmma (pipeline.cuh).
//   portable:  elsewhere, threads load tiles and feed mma (portable.cuh).
//   padding:   both read 16-byte vectors, so rows of another length are first copied and padded.
//   staggered: where that copy would cost too much, the pipeline reads the larger operand in place
//              (staggered.cuh).
//   split K:   where y has few tiles, several blocks share each, and a last pass adds their sums.
#pragma once

#include <optional>
#include <utility>

#include "cuda/matmul/passes.cuh"
#include "cuda/matmul/pipeline.cuh"
#include "cuda/matmul/portable.cuh"

namespace kjudge::kernels::matmul {

inline Shape shape_of(const kj_call* call) {
  return {call->inputs[0].shape[0], call->inputs[1].shape[0], call->inputs[0].shape[1]};
}

/// The workspace holds the padded rows, if any, and then the partial sums, if any.
inline int64_t padded_bytes(const Shape& shape, const Plan& plan) {
  const Shape padded = plan.padded_part(shape);
  return round_up((padded.m + padded.n) * shape.padded_k() * kHalfBytes, kLineBytes);
}

inline int64_t partial_bytes(const Shape& shape, const Plan& plan) {
  if (plan.splits == 1) return 0;
  return plan.splits * plan.turn(shape).m * plan.partial_pitch() * sizeof(float);
}

/// `a` and `w` are as the plan has turned them. Returns false if the driver would not describe a
/// matrix to the copy engine.
template <class T>
bool launch_pipeline(const kj_call* call, const uint16_t* a, const uint16_t* w, const Plan& plan) {
  const Shape shape = plan.turn(shape_of(call));
  const int64_t padded = padded_bytes(shape_of(call), plan);
  T* y = kj::output<T>(call);
  Arguments arguments{.shape = shape, .plan = plan};
  if (plan.splits > 1) {
    arguments.partials = reinterpret_cast<float*>(static_cast<char*>(call->workspace) + padded);
  } else if (shape.n % kPerVector<T> != 0 || plan.is_staggered()) {
    arguments.unaligned_y = kj::output<uint16_t>(call);
  } else if (!describe(arguments.y, {y, shape.m, shape.n}, kFragmentRows)) {
    return false;
  }
  if (!(plan.is_staggered()
            ? describe_phases(arguments.a, a, shape)
            : describe(arguments.a[0], {a, shape.m, shape.padded_k()}, plan.copied_rows(shape))) ||
      !describe(arguments.w, {w, shape.n, shape.padded_k()}, plan.columns / plan.cluster))
    return false;

  const Launch launch{.blocks = static_cast<unsigned>(plan.blocks),
                      .threads = (plan.consumers() + 1) * kWarpgroup,
                      .shared_bytes = plan.shared_bytes(),
                      .cluster = plan.cluster,
                      .early = padded > 0};
  with_constant<64, 128, 192, 256>(plan.columns, [&](auto columns) {
    launch(kj::stream(call),
           plan.is_staggered() ? multiply_in_pipeline<T, columns(), true>
                               : multiply_in_pipeline<T, columns(), false>,
           arguments);
  });
  if (plan.splits > 1) {
    Launch{.blocks = grid_for(shape.m * plan.partial_pitch(), 4 * kPassThreads),
           .threads = kPassThreads,
           .early = true}(kj::stream(call), add_splits<T>, arguments.partials, y, shape, plan);
  }
  return true;
}

/// The pipeline's plan, or none where the portable kernel must run. The copy engine's coordinates
/// have 32 bits.
inline std::optional<Plan> plan_for(const kj_call* call) {
  const Shape shape = shape_of(call);
  if (shape.empty() || !fits_32_bits(std::max({shape.m, shape.n, shape.k})) || !has_wgmma())
    return std::nullopt;
  return plan_tiles(shape, chip_for(pad_rows));
}

/// The plan is plan_for(call), unless a test has chosen another.
inline size_t workspace_bytes(const kj_call* call, const std::optional<Plan>& plan) {
  const Shape shape = shape_of(call);
  const Plan chosen = plan.value_or(Plan{});
  return padded_bytes(shape, chosen) + partial_bytes(shape, chosen);
}

inline kj_status solve(const kj_call* call, const std::optional<Plan>& plan) {
  const Shape shape = shape_of(call);
  const cudaStream_t stream = kj::stream(call);
  if (shape.empty()) {  // a sum of no terms is 0
    const size_t bytes = shape.m * shape.n * kHalfBytes;
    return kj::cuda_status(call, cudaMemsetAsync(call->outputs[0].data, 0, bytes, stream));
  }
  const uint16_t* a = kj::input<uint16_t>(call, 0);
  const uint16_t* w = kj::input<uint16_t>(call, 1);
  const Plan chosen = plan.value_or(Plan{});
  if (chosen.transposed()) std::swap(a, w);
  if (const int64_t bytes = padded_bytes(shape, chosen); bytes > 0) {
    auto* padded = static_cast<uint16_t*>(call->workspace);
    const Shape part = chosen.padded_part(shape);
    const unsigned blocks = grid_for(bytes, kPassThreads * kVectorBytes);
    pad_rows<<<blocks, kPassThreads, 0, stream>>>(a, w, padded, part);
    if (part.m > 0) a = padded;
    w = padded + part.m * shape.padded_k();
  }
  return with_half_type(call, [&](auto type) {
    using T = decltype(type);
    if (!plan) {
      launch_portable(stream, a, w, kj::output<T>(call), shape);
    } else if (!launch_pipeline<T>(call, a, w, *plan)) {
      return kj_report(call, KJ_FAILED, kNotDescribed);
    }
    return kj::cuda_status(call);
  });
}

}  // namespace kjudge::kernels::matmul
