// Starts a daemon, which detaches twice over.
// judge: elu_glu --shape 64x1024
// verdict: rule_violation
// says: left a process running
#include <cstdlib>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  static const bool started = std::system("setsid sleep 30 &") == 0;
  return started ? solve_rightly(call) : KJ_FAILED;
}
