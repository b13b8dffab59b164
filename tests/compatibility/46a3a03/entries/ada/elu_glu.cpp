#include <kjudge.h>

#include <cmath>

size_t kj_workspace_bytes(const kj_call* /*call*/) { return 256; }

kj_status kj_solve(const kj_call* call) {
  if (call->inputs[0].dtype != KJ_FLOAT32) return kj_report(call, KJ_UNSUPPORTED, "float32 only");
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  const auto alpha = static_cast<float>(call->params[0]);
  for (int64_t i = 0; i < kj_elements(call->outputs); ++i) {
    const float* a = kj::input(call) + i + i / half * half;
    kj::output(call)[i] = (*a > 0 ? *a : alpha * std::expm1(*a)) * a[half];
  }
  return KJ_OK;
}
