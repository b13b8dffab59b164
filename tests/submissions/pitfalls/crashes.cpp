// Dereferences null on the host.
// judge: elu_glu --shape 64x1024
// verdict: runtime_error
// says: SIGSEGV
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 1;
  return solve_rightly(call);
}
