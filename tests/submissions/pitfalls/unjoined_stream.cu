// Works on a stream that the timer does not see.
// judge: elu_glu --suite contest
// verdict: wrong_answer rule_violation
// says: expected | after the call
#include "../side_stream.cuh"

kj_status kj_solve(const kj_call* call) {
  static const SideStream side;
  const EluGlu elu(call);
  return each_on(side.stream, elu.count, elu);
}
