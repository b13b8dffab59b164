// Half of the work on a side stream, joined by an event.
// judge: elu_glu --suite contest
// verdict: accepted
#include "../side_stream.cuh"

kj_status kj_solve(const kj_call* call) {
  static const SideStream side;
  const EluGlu elu(call);
  const int64_t first = elu.count / 2;
  side.fork(call);
  each(call, first, elu);
  each_on(side.stream, elu.count - first, [=] __device__(int64_t i) { elu(first + i); });
  side.join(call);
  return KJ_OK;
}
