// Whole vectors of four only.
// judge: elu_glu --shape 3x2050
// verdict: wrong_answer
// says: only the tail is wrong: the last 3 elements
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  return each(call, elu.count / 4 * 4, elu);
}
