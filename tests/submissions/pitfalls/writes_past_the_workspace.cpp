// Counts its workspace in floats, where bytes are asked for.
// judge: elu_glu --shape 64x1024
// verdict: rule_violation
// says: past the end of its workspace of 8 bytes
#include "../portable.hpp"

size_t kj_workspace_bytes(const kj_call* /*call*/) { return 8; }

kj_status kj_solve(const kj_call* call) {
  auto* scratch = static_cast<float*>(call->workspace);
  each(call, 8, [=] ON_DEVICE(int64_t i) { scratch[i] = 0; });
  return solve_rightly(call);
}
