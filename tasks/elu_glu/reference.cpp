// y = elu(a, alpha) * b, where a and b are the two halves of x's last dimension.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Values x = input_values(call);
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  const double alpha = call->params[0];
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t at = first + i + (first + i) / half * half;
    const double a = x.at(at);
    const double b = x.at(at + half);
    const double elu = a > 0 ? a : alpha * expm1(a);
    const double y = elu * b;
    // exp(a) - 1 is allowed. Near zero it cancels, leaving exp's error: a few roundings of 1.
    const double cancelled = a > 0 ? 0 : fabs(alpha * b);
    // elu(a) may be stored before it is multiplied, as PyTorch does.
    const double narrowed = narrowing(x.dtype, elu) * fabs(b) + 1.01 * narrowing(x.dtype, y);
    expected[i] = {y, 8 * kRound * (fabs(y) + cancelled) + narrowed + kFlush};
  });
}
