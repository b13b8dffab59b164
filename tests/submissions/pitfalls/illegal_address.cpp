// Writes far outside any allocation.
// judge: elu_glu --shape 64x1024
// verdict: runtime_error
// says: SIGSEGV | illegal memory access
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  return each(call, elu.count, [=] ON_DEVICE(int64_t i) { elu.y[i + (int64_t{1} << 44)] = 0; });
}
