// matmul with a path that is forced on every shape. By default that is the portable kernel. With
// -DEVERY_PLAN it is the pipeline, with another tile, cluster, split and staggering at each call.
#include "cuda/matmul/matmul.cuh"

using namespace kjudge::kernels;

#ifdef EVERY_PLAN
constexpr int kPlans = 64;
#else
constexpr int kPlans = 0;
#endif

static std::optional<matmul::Plan> forced_plan(const kj_call* call, int number) {
  if (kPlans == 0 || !matmul::plan_for(call)) return std::nullopt;
  Chip chip = chip_for(wgmma_probe);
  chip.processors = 6;  // so that even a small shape gives a block several tiles
  const matmul::Shape shape = matmul::shape_of(call);
  matmul::Plan plan{.rows = number % 4 == 0 ? 64 : 128,
                    .columns = 64 * (1 + number / 4 % 4),
                    .cluster = 1 + number / 16 % 2,
                    .splits = number / 32 % 2 == 0 ? 1 : 3};
  if (number % 4 == 2 && shape.m >= matmul::kPhases) plan.staggered = matmul::Staggered::kA;
  if (number % 4 == 3 && shape.n >= matmul::kPhases) plan.staggered = matmul::Staggered::kW;
  return matmul::complete(plan, shape, chip);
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
