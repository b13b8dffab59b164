// The entry points. The kernel is in matmul.cuh, where tests can give it other plans.
#include "cuda/matmul/matmul.cuh"

namespace matmul = kjudge::kernels::matmul;

size_t kj_workspace_bytes(const kj_call* call) {
  return matmul::workspace_bytes(call, matmul::plan_for(call));
}

kj_status kj_solve(const kj_call* call) { return matmul::solve(call, matmul::plan_for(call)); }
