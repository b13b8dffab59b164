// NaN is not above any bound, but it is not within one either.
// judge: elu_glu --shape 64x1024
// verdict: wrong_answer
// says: y[2, 6]: got nan
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  return each(call, elu.count,
              [=] ON_DEVICE(int64_t i) { elu.y[i] = i == 1030 ? NAN : elu.value(i); });
}
