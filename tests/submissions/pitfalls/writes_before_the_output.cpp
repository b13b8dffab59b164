// Right, and one element more at the front.
// judge: elu_glu --shape 64x1024
// verdict: rule_violation
// says: 4 bytes before the start of output y
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  solve_rightly(call);
  return each(call, 1, [=] ON_DEVICE(int64_t) { elu.y[-1] = 0; });
}
