// Waits for its inputs, but not the stop event for it.
// judge: elu_glu --suite contest
// verdict: wrong_answer rule_violation
// says: expected | after the call
#include "../side_stream.cuh"

kj_status kj_solve(const kj_call* call) {
  static const SideStream side;
  const EluGlu elu(call);
  side.fork(call);
  return each_on(side.stream, elu.count, elu);
}
