// The entry points. The kernel is in attention.cuh, where tests can give it other plans.
#include "cuda/attention/attention.cuh"

namespace attention = kjudge::kernels::attention;

size_t kj_workspace_bytes(const kj_call* call) {
  return attention::workspace_bytes(call, attention::plan_for(call));
}

kj_status kj_solve(const kj_call* call) {
  return attention::solve(call, attention::plan_for(call));
}
