// A missing barrier that happens to do no harm, which only racecheck can see.
// judge: elu_glu --shape 3x10 --sanitize
// verdict: runtime_error
// says: racecheck found
#include "../portable.hpp"

__global__ void race(float* scratch) {
  __shared__ float shared[64];
  shared[threadIdx.x] = static_cast<float>(threadIdx.x);
  scratch[threadIdx.x] = shared[63 - threadIdx.x];
}

size_t kj_workspace_bytes(const kj_call* /*call*/) { return 64 * sizeof(float); }

kj_status kj_solve(const kj_call* call) {
  race<<<1, 64, 0, kj::stream(call)>>>(static_cast<float*>(call->workspace));
  return solve_rightly(call);
}
