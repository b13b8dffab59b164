// The entry points. The kernel is in softmax2d/softmax.cuh, where tests can give it other plans.
#include "cuda/softmax2d/softmax.cuh"

namespace softmax = kjudge::kernels::softmax;

size_t kj_workspace_bytes(const kj_call* call) {
  return softmax::workspace_bytes(call, softmax::present_chip());
}

kj_status kj_solve(const kj_call* call) { return softmax::solve(call, softmax::present_chip()); }
