// Adds to what the output held.
// judge: elu_glu --shape 64x1024
// verdict: wrong_answer
// says: elements are wrong
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  return each(call, elu.count, [=] ON_DEVICE(int64_t i) { elu.y[i] += elu.value(i); });
}
