// Allocates and frees in every call.
// judge: elu_glu --shape 64x1024
// verdict: accepted
// held: no
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  float* scratch = allocate_floats(elu.count);
  each(call, elu.count, [=] __device__(int64_t i) { scratch[i] = elu.value(i); });
  cudaMemcpyAsync(elu.y, scratch, elu.count * sizeof(float), cudaMemcpyDeviceToDevice,
                  kj::stream(call));
  return kj::cuda_status(call, cudaFree(scratch));
}
