// y = elu(a, alpha) * b, where a and b are the two halves of x's last dimension.
#include "tasks/reference.hpp"

using namespace kjudge;
using namespace kjudge::reference;

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const float* x = kj::input(call);
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  const double alpha = call->params[0];
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t at = first + i + (first + i) / half * half;
    const double a = x[at];
    const double b = x[at + half];
    const double y = (a > 0 ? a : alpha * expm1(a)) * b;
    // exp(a) - 1 is allowed. Near zero it cancels, leaving exp's error: a few roundings of 1.
    const double cancelled = a > 0 ? 0 : fabs(alpha * b);
    expected[i] = {y, 8 * kRound * (fabs(y) + cancelled) + kFlush};
  });
}
