// The kernel in the file -DKERNEL, which fails unless several runs on one input give the same bits.
#include <kjudge_values.h>

#include <vector>

#define kj_solve solve_once
#include KERNEL
#undef kj_solve

static size_t bytes_of(const kj_tensor& tensor) {
  return kj_elements(&tensor) * kjudge::dtype_bytes(tensor.dtype);
}

kj_status kj_solve(const kj_call* call) {
  const cudaStream_t stream = kj::stream(call);
  std::vector<std::vector<char>> first;
  for (int run = 0; run < 4; ++run) {
    for (int i = 0; i < call->n_outputs; ++i)
      cudaMemsetAsync(call->outputs[i].data, run, bytes_of(call->outputs[i]), stream);
    if (const kj_status status = solve_once(call); status != KJ_OK) return status;
    cudaStreamSynchronize(stream);
    std::vector<std::vector<char>> latest;
    for (int i = 0; i < call->n_outputs; ++i) {
      std::vector<char>& bytes = latest.emplace_back(bytes_of(call->outputs[i]));
      cudaMemcpy(bytes.data(), call->outputs[i].data, bytes.size(), cudaMemcpyDeviceToHost);
    }
    if (run == 0) first = latest;
    if (latest != first) return kj_report(call, KJ_FAILED, "two runs gave different bits");
  }
  return kj::cuda_status(call);
}
