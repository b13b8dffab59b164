// The kernel in the file -DKERNEL, which fails unless several runs on one input give the same bits.
#include <kjudge.h>

#include <vector>

#define kj_solve solve_once
#include KERNEL
#undef kj_solve

kj_status kj_solve(const kj_call* call) {
  const size_t bytes = kj_elements(call->outputs) * (call->outputs[0].dtype == KJ_FLOAT32 ? 4 : 2);
  std::vector<char> first;
  for (int run = 0; run < 4; ++run) {
    cudaMemset(call->outputs[0].data, run, bytes);
    if (const kj_status status = solve_once(call); status != KJ_OK) return status;
    std::vector<char> latest(bytes);
    cudaMemcpy(latest.data(), call->outputs[0].data, bytes, cudaMemcpyDeviceToHost);
    if (run == 0) first = latest;
    if (latest != first) return kj_report(call, KJ_FAILED, "two runs gave different bits");
  }
  return kj::cuda_status(call);
}
