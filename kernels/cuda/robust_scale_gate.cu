// The entry points. The kernel is in robust_scale_gate/gate.cuh, where tests can give it other
// plans.
#include "cuda/robust_scale_gate/gate.cuh"

namespace gate = kjudge::kernels::gate;

size_t kj_workspace_bytes(const kj_call* call) {
  return gate::workspace_bytes(gate::plan_for(call));
}

kj_status kj_solve(const kj_call* call) { return gate::solve(call, gate::plan_for(call)); }
