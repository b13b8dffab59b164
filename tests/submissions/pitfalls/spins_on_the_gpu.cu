// Outlasts the time limit, though it ends by itself after some ten seconds.
// judge: elu_glu --shape 2x8 --timeout 2
// verdict: time_limit
// says: did not finish within
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  return each(call, 1, [] __device__(int64_t) {
    for (const long long start = clock64(); clock64() - start < 16000000000;) continue;
  });
}
