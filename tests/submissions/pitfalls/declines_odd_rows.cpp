// Declining a case is not passing it.
// judge: elu_glu --suite quick
// verdict: unsupported
// says: odd D
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  if (EluGlu(call).half % 2 != 0) return kj_report(call, KJ_UNSUPPORTED, "odd D");
  return solve_rightly(call);
}
