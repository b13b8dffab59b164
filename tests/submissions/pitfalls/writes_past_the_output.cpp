// Right, and one element more.
// judge: elu_glu --shape 64x1024
// verdict: rule_violation
// says: past the end of output y
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  solve_rightly(call);
  return each(call, 1, [=] ON_DEVICE(int64_t) { elu.y[elu.count] = 0; });
}
