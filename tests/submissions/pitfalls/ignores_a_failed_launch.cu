// Too many threads in a block, and no check.
// judge: elu_glu --shape 64x1024
// verdict: runtime_error
// says: a launch or another CUDA call failed
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  each_kernel<<<16, 2048>>>(elu.count, elu);
  return KJ_OK;
}
