// y = (x - mean) / sqrt(variance + eps) * weight + bias, with the moments of each row of x.
//
// x and y are [B, D]: each element is read once and written once, so a row must stay on chip until
// its moments are known. Where it stays depends on its length.
//   normalise_in_registers: up to 32 KiB of whole sectors, in the registers of 2 to 512 threads.
//   normalise_staged:       any other short row, which passes through shared memory to be aligned.
//   normalise_in_teams:     on Hopper, up to some 1.8 million elements, in a team of blocks.
//   measure_parts, measure_rows and normalise_patches: a longer row has to be read twice.
#include "cuda/layer_norm/split_rows.cuh"
#include "cuda/layer_norm/whole_rows.cuh"

namespace kjudge::kernels::norm {
namespace {

template <class T>
NormPlan plan_for(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  return plan_norm(shape[0], shape[1], sizeof(T), chip_for(normalise_in_teams<T>));
}

template <class T>
void launch_staged(cudaStream_t stream, Launch launch, const Rows<T>& rows, const NormPlan& plan) {
  const int run = plan.columns * std::min(plan.block.lanes, kWarp);
  const int slots = plan.columns <= 2 ? plan.columns : static_cast<int>(round_up(plan.columns, 4));
  if (plan.block.lanes == 1) {
    return with_constant<1, 2, 4, 8, 12, 16>(slots, [&](auto columns) {
      launch(stream, normalise_staged<T, columns(), 1>, rows, plan.block, run);
    });
  }
  with_constant<2, 4, 8, 16, kWarp>(plan.block.lanes, [&](auto lanes) {
    with_constant<12, 16>(std::max(slots, 12), [&](auto columns) {
      launch(stream, normalise_staged<T, columns(), decltype(lanes)::value>, rows, plan.block, run);
    });
  });
}

/// The workspace holds each row's moments, and then those of its parts.
template <class T>
void launch_two_passes(cudaStream_t stream, const Rows<T>& rows, const NormPlan& plan,
                       Moments* of_rows) {
  Moments* of_parts = of_rows + rows.count;
  const bool may_overlap = chip_for(measure_rows<T>).hopper;
  const auto count = static_cast<unsigned>(rows.count);
  const unsigned bands = grid_for(rows.count, Patch<T>::kMostRows);
  const auto height = static_cast<int>(divide_up(rows.count, bands));
  Launch{count * plan.parts, plan.block.threads, plan.shared_bytes}(stream, measure_parts<T>, rows,
                                                                    plan, of_parts);
  Launch{.blocks = count,
         .threads = power_of_two_for(plan.parts / 4, kWarp, 1024),
         .early = may_overlap}(stream, measure_rows<T>, rows, plan, of_parts, of_rows);
  Launch{.blocks = bands * grid_for(rows.length, Patch<T>::kColumns),
         .threads = Patch<T>::kThreads,
         .shared_bytes = height * Patch<T>::kRowBytes,
         .early = may_overlap}(stream, normalise_patches<T>, rows, bands, height, of_rows);
}

template <class T>
void launch(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const Rows<T> rows{kj::input<T>(call, 0),
                     kj::input<T>(call, 1),
                     kj::input<T>(call, 2),
                     kj::output<T>(call),
                     shape[0],
                     shape[1],
                     static_cast<float>(1.0 / static_cast<double>(shape[1])),
                     static_cast<float>(call->params[0])};
  const NormPlan plan = plan_for<T>(call);
  const cudaStream_t stream = kj::stream(call);
  const Launch by_rows{grid_for(rows.count, plan.block.rows), plan.block.threads,
                       plan.shared_bytes};
  switch (plan.kind) {
    case NormKind::kRegisters:
      return by_rows(stream, normalise_in_registers<T>, rows, plan.block);
    case NormKind::kStaged:
      return launch_staged(stream, by_rows, rows, plan);
    case NormKind::kTeams:
      return Launch{.blocks = static_cast<unsigned>(plan.teams * plan.parts),
                    .threads = plan.relay.threads(NormPlan::kCrewThreads),
                    .shared_bytes = plan.relay.shared_bytes(),
                    .cooperative = true}(stream, normalise_in_teams<T>, rows, plan,
                                         static_cast<Posted*>(call->workspace));
    case NormKind::kTwoPasses:
      return launch_two_passes(stream, rows, plan, static_cast<Moments*>(call->workspace));
  }
}

}  // namespace
}  // namespace kjudge::kernels::norm

size_t kj_workspace_bytes(const kj_call* call) {
  using namespace kjudge::kernels;
  if (kj_elements(call->inputs) == 0) return 0;
  const NormPlan plan =
      kj::with_dtype(call, [&](auto type) { return norm::plan_for<decltype(type)>(call); });
  const bool split = plan.kind == NormKind::kTeams || plan.kind == NormKind::kTwoPasses;
  return split ? (call->inputs[0].shape[0] + 1) * (plan.parts + 1) * sizeof(norm::Moments) : 0;
}

kj_status kj_solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) { kjudge::kernels::norm::launch<decltype(type)>(call); });
  return kj::cuda_status(call);
}
