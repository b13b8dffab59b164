#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Values x = input_values(call);
  const auto group = static_cast<int64_t>(call->params[0]);
  const double scale = call->params[1];
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    double sum = 0;
    double size = 0;
    for (int64_t at = (first + i) * group; at < (first + i + 1) * group; ++at) {
      sum += x.at(at);
      size += fabs(x.at(at));
    }
    const double rounding = (4 + summation_rounds(group)) * kRound * fabs(scale) * size;
    expected[i] = {scale * sum, rounding + narrowing(x.dtype, scale * sum) + kFlush};
  });
}
