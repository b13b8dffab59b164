// Its output is right and in time, so only the wait for an idle device shows the rest.
// judge: elu_glu --shape 64x1024
// verdict: rule_violation
// says: stays busy
#include "../side_stream.cuh"

kj_status kj_solve(const kj_call* call) {
  static const SideStream side;
  const EluGlu elu(call);
  solve_rightly(call);
  side.fork(call);
  return each_on(side.stream, 1, [] __device__(int64_t) {
    for (const long long start = clock64(); clock64() - start < 200000;) continue;
  });
}
