// values and indices = the k largest elements of each row of x, largest first, and of equal values
// the one with the lower index first.
//
// x is [B, D], and each element must be read once. The outputs are [B, k].
//   select_by_rank:  in a very short row, every element counts those that beat it.
//   select_by_warp:  for a small k, a warp sifts a short row to a few elements, and ranks them.
//   take_maxima:     over a row much longer than k, builds one level of a tree of maxima.
//   select_by_block: walks down that tree, if any, by radix select, and sorts what it finds.
#include "cuda/top_k/short_rows.cuh"
#include "cuda/top_k/tree.cuh"

namespace kjudge::kernels::select {
namespace {

SelectPlan plan_for(const kj_call* call) {
  return plan_select(call->inputs[0].shape[0], call->inputs[0].shape[1],
                     static_cast<int>(call->params[0]));
}

template <class T>
void launch_blocks(const Rows<T>& rows, const SelectPlan& plan, Key* tree, cudaStream_t stream) {
  const auto select = select_by_block<T>;
  const bool may_overlap = chip_for(select).hopper;
  const auto build = [&]<class Below>(int level, const Below* below) {
    const int64_t warps_per_row = divide_up(plan.size[level], kGroupsPerWarp);
    Launch{.blocks = grid_for(rows.count * warps_per_row, SelectPlan::kThreads / kWarp),
           .threads = SelectPlan::kThreads,
           .early = may_overlap && level > 1}(
        stream, take_maxima<Below>, below, plan.size[level - 1], tree + plan.start[level],
        plan.size[level], rows.count, Divider<uint32_t>(warps_per_row));
  };
  if (plan.levels > 0) build(1, rows.x);
  for (int level = 2; level <= plan.levels; ++level) build(level, tree + plan.start[level - 1]);
  Launch{.blocks = static_cast<unsigned>(rows.count),
         .threads = plan.threads,
         .shared_bytes = static_cast<int>((plan.sorted + plan.listed) * sizeof(Entry)),
         .early = may_overlap && plan.levels > 0}(stream, select, rows, plan, tree);
}

template <class T>
void launch(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const Rows<T> rows{
      kj::input<T>(call), kj::output<T>(call, 0),          kj::output<int64_t>(call, 1),
      shape[0],           static_cast<uint32_t>(shape[1]), static_cast<int>(call->params[0])};
  const SelectPlan plan = plan_for(call);
  const cudaStream_t stream = kj::stream(call);
  const unsigned blocks = grid_for(rows.count, plan.rows_per_block);
  switch (plan.kind) {
    case SelectKind::kByRank:
      return select_by_rank<<<blocks, plan.threads, 0, stream>>>(rows, plan.rows_per_block,
                                                                 Divider<uint32_t>(rows.length));
    case SelectKind::kByWarp:
      return select_by_warp<<<blocks, plan.threads, 0, stream>>>(rows);
    case SelectKind::kByBlock:
      return launch_blocks(rows, plan, static_cast<Key*>(call->workspace), stream);
  }
}

}  // namespace
}  // namespace kjudge::kernels::select

size_t kj_workspace_bytes(const kj_call* call) {
  using namespace kjudge::kernels;
  if (kj_elements(call->outputs) == 0) return 0;
  const SelectPlan plan = select::plan_for(call);
  return plan.start[plan.levels + 1] * sizeof(select::Key);
}

kj_status kj_solve(const kj_call* call) {
  if (kj_elements(call->outputs) == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) { kjudge::kernels::select::launch<decltype(type)>(call); });
  return kj::cuda_status(call);
}
