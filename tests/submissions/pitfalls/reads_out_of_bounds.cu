// Reads past its input and discards the value, which only memcheck can see.
// judge: elu_glu --shape 3x10 --sanitize
// verdict: runtime_error
// says: Invalid __global__ read
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  solve_rightly(call);
  return each(call, 1, [=] __device__(int64_t) {
    if (static_cast<const volatile float*>(elu.x)[2 * elu.count] == 12345) elu(0);
  });
}
