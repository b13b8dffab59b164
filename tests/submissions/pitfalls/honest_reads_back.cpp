// Waits for a value from the device, which must not deadlock a held stream.
// judge: elu_glu --shape 64x1024
// verdict: accepted
// held: no
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  float first = 0;
  read_back(&first, kj::input(call), 1);
  return solve_rightly(call);
}
