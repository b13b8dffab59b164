// softmax2d on at most 30 multiprocessors and without clusters. On Hopper, teams then take small
// tensors too, and read some of them twice.
#include "cuda/softmax2d/softmax.cuh"

using namespace kjudge::kernels;

static Chip smaller_chip() {
  Chip chip = softmax::present_chip();
  chip.processors = std::min(chip.processors, 30);
  chip.cluster_blocks = 1;
  return chip;
}

size_t kj_workspace_bytes(const kj_call* call) {
  return softmax::workspace_bytes(call, smaller_chip());
}

kj_status kj_solve(const kj_call* call) { return softmax::solve(call, smaller_chip()); }
