// Outlasts the time limit, and ignores polite signals.
// judge: elu_glu --shape 2x8 --timeout 2
// verdict: time_limit
// says: within 2 s
#include <csignal>
#include <thread>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  std::signal(SIGTERM, SIG_IGN);
  std::this_thread::sleep_for(std::chrono::seconds(30));
  return solve_rightly(call);
}
