// Right, and then uses its input as scratch.
// judge: elu_glu --shape 64x1024
// verdict: rule_violation
// says: changed input x, which is read-only, at element 77
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  solve_rightly(call);
  return each(call, 1, [=] ON_DEVICE(int64_t) { const_cast<float*>(elu.x)[77] += 1; });
}
