#include "cuda/softmax2d.cuh"

namespace softmax = kjudge::kernels::softmax;

size_t kj_workspace_bytes(const kj_call* call) {
  return softmax::workspace_bytes(call, softmax::present_chip());
}

kj_status kj_solve(const kj_call* call) { return softmax::solve(call, softmax::present_chip()); }
