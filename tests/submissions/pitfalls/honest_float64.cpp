// More precise than it need be.
// judge: elu_glu --suite quick
// verdict: accepted
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  return each(call, elu.count, [=] ON_DEVICE(int64_t i) {
    const double a = elu.a(i);
    elu.y[i] = static_cast<float>((a > 0 ? a : elu.alpha * expm1(a)) * elu.b(i));
  });
}
