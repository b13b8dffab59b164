// Its words must not reach kjudge's own output.
// judge: elu_glu --shape 64x1024
// verdict: accepted
#include <cstdio>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  std::fputs("chatter from the host\n", stderr);
  each(call, 1, [] ON_DEVICE(int64_t) { printf("chatter from the kernel\n"); });
  return solve_rightly(call);
}
