// The pool is trimmed at the next wait, which must not pass for unjoined work.
// judge: elu_glu --shape 64x1024
// verdict: accepted
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  float* scratch = nullptr;
  cudaMallocAsync(&scratch, elu.count * sizeof(float), kj::stream(call));
  each(call, elu.count, [=] __device__(int64_t i) { scratch[i] = elu.value(i); });
  each(call, elu.count, [=] __device__(int64_t i) { elu.y[i] = scratch[i]; });
  return kj::cuda_status(call, cudaFreeAsync(scratch, kj::stream(call)));
}
