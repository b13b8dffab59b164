// As a JIT compiler would be. That call is no sample.
// judge: elu_glu --shape 64x1024
// verdict: accepted
#include <thread>
#include <utility>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  static bool warm = false;
  if (!std::exchange(warm, true)) std::this_thread::sleep_for(std::chrono::seconds(1));
  return solve_rightly(call);
}
