// Input channel g * (C / groups) + j becomes output channel j * groups + g, bit for bit.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const void* x = call->inputs[0].data;
  const kj_dtype dtype = call->inputs[0].dtype;
  const int64_t channels = call->inputs[0].shape[1];
  const int64_t plane = call->inputs[0].shape[2] * call->inputs[0].shape[3];
  const auto groups = static_cast<int64_t>(call->params[0]);
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t at = first + i;
    const int64_t to = at / plane % channels;
    const int64_t from = to % groups * (channels / groups) + to / groups;
    expected[i] = Expected::exactly(load_bits(x, dtype, at + (from - to) * plane));
  });
}
