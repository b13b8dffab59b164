// The gate with the shared memory of a T4, where two million elements are bracketed, and forced
// down the path -DPATH. It fails if the selection did not end where that path leads. Two of the
// paths also leave half of the tensor to the second launch.
#include <numeric>

#include "cuda/robust_scale_gate/gate.cuh"

using namespace kjudge::kernels;

enum Path { kUsual, kWideCounts, kMissedBracket, kFullList };
constexpr Path kPath = PATH;

static GatePlan plan_for(const kj_call* call) {
  const int element_bytes = kj::with_dtype(call, [](auto type) -> int { return sizeof(type); });
  GatePlan plan = plan_gate(kj_elements(call->inputs), element_bytes,
                            {.processors = 20, .shared_bytes = (64 - 26) << 10});
  plan.wide_counts = kPath == kWideCounts;
  if (kPath == kWideCounts || kPath == kFullList) plan.cold_rounds = plan.rounds / 2;
  if (kPath == kMissedBracket) plan.outer_votes = (plan.blocks - 1) / 2;
  if (kPath == kFullList) plan.listed = 1;
  return plan;
}

/// Whether the first histogram of the whole selection has counted every element.
template <class Count>
static bool counted_everything(const kj_call* call) {
  static Count bins[4096];
  cudaMemcpy(bins, call->workspace, sizeof(bins), cudaMemcpyDeviceToHost);
  return std::accumulate(std::begin(bins), std::end(bins), int64_t{0}) == kj_elements(call->inputs);
}

size_t kj_workspace_bytes(const kj_call* call) { return gate::workspace_bytes(plan_for(call)); }

kj_status kj_solve(const kj_call* call) {
  const GatePlan plan = plan_for(call);
  if (!plan.bracketed) return kj_report(call, KJ_FAILED, "the case is too small to be bracketed");
  if (const kj_status status = gate::solve(call, plan); status != KJ_OK) return status;
  // Brackets hit or miss by chance, so a call may go the other way, but not all three of a case.
  static int strays = 0;
  const bool fell_back = plan.wide_counts ? counted_everything<gate::WideCount>(call)
                                          : counted_everything<uint32_t>(call);
  strays = fell_back == (kPath == kMissedBracket || kPath == kFullList) ? 0 : strays + 1;
  if (strays == 3) return kj_report(call, KJ_FAILED, "it took another path");
  return KJ_OK;
}
