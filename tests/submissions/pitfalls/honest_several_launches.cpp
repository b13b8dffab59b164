// Two passes, through the workspace.
// judge: elu_glu --shape 64x1024
// verdict: accepted
#include "../portable.hpp"

size_t kj_workspace_bytes(const kj_call* call) {
  return static_cast<size_t>(kj_elements(call->outputs)) * sizeof(float);
}

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  auto* scratch = static_cast<float*>(call->workspace);
  each(call, elu.count, [=] ON_DEVICE(int64_t i) { scratch[i] = elu.value(i); });
  return each(call, elu.count, [=] ON_DEVICE(int64_t i) { elu.y[i] = scratch[i]; });
}
