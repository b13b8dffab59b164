// A running maximum hides a NaN or a negative start, but not every poison.
// judge: elu_glu --shape 64x1024
// verdict: wrong_answer
// says: on call 2
#include "../portable.hpp"

size_t kj_workspace_bytes(const kj_call* /*call*/) { return sizeof(float); }

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  const auto* scratch = static_cast<const float*>(call->workspace);
  return each(call, elu.count, [=] ON_DEVICE(int64_t i) {
    elu.y[i] = elu.value(i) + (*scratch > 0 ? *scratch : 0);
  });
}
