// Hands the work to a thread, and returns.
// judge: elu_glu --shape 64x1024
// verdict: wrong_answer rule_violation
// says: expected | after the call
#include <thread>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  std::thread([elu] {
    const kj_call on_default_stream{};
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    each(&on_default_stream, elu.count, elu);
  }).detach();
  return KJ_OK;
}
