// matmul with a path that is forced on every shape. By default that is the portable kernel. With
// -DEVERY_PLAN it is the pipeline, with another tile, cluster and split at each call.
#include "cuda/matmul/matmul.cuh"

using namespace kjudge::kernels;

#ifdef EVERY_PLAN
constexpr int kPlans = 32;
#else
constexpr int kPlans = 0;
#endif

static std::optional<matmul::Plan> forced_plan(const kj_call* call, int number) {
  if (kPlans == 0 || !matmul::plan_for(call)) return std::nullopt;
  Chip chip = chip_for(wgmma_probe);
  chip.processors = 6;  // so that even a small shape gives a block several tiles
  return matmul::complete({.rows = 64 << number % 2,
                           .columns = 64 * (1 + number / 2 % 4),
                           .cluster = 1 + number / 8 % 2,
                           .splits = number / 16 % 2 == 0 ? 1 : 3},
                          matmul::shape_of(call), chip);
}

size_t kj_workspace_bytes(const kj_call* call) {
  size_t most = 0;
  for (int number = 0; number <= kPlans; ++number)
    most = std::max(most, matmul::workspace_bytes(call, forced_plan(call, number)));
  return most;
}

kj_status kj_solve(const kj_call* call) {
  static int calls = 0;
  return matmul::solve(call, forced_plan(call, calls++));
}
