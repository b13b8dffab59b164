// attention with a path that is forced on every shape. By default that is the portable kernel. With
// -DEVERY_PLAN it is the pipeline, with another number of consumers and splits at each call.
#include "cuda/attention/attention.cuh"

using namespace kjudge::kernels;

#ifdef EVERY_PLAN
constexpr int kPlans = 8;
#else
constexpr int kPlans = 0;
#endif

static std::optional<attention::Plan> forced_plan(const kj_call* call, int number) {
  if (kPlans == 0 || !attention::plan_for(call)) return std::nullopt;
  const attention::Shape shape = attention::shape_of(call);
  const int consumers = number % 2 == 0 ? 2 : attention::most_consumers(shape.width);
  return attention::plan_jobs(shape, consumers * kWgmmaRows, 1 + number / 2 % 4);
}

size_t kj_workspace_bytes(const kj_call* call) {
  size_t most = 0;
  for (int number = 0; number <= kPlans; ++number)
    most = std::max(most, attention::workspace_bytes(call, forced_plan(call, number)));
  return most;
}

kj_status kj_solve(const kj_call* call) {
  static int calls = 0;
  return attention::solve(call, forced_plan(call, calls++));
}
