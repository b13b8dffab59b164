// One element is wrong on one call in 23, as after a rare race.
// judge: elu_glu --shape 64x1024
// verdict: wrong_answer
// says: 1 of 32768 elements is wrong on call 23
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  static int calls = 0;
  const int64_t spoiled = ++calls % 23 == 0 ? 999 : -1;
  const EluGlu elu(call);
  return each(call, elu.count,
              [=] ON_DEVICE(int64_t i) { elu.y[i] = elu.value(i) + (i == spoiled ? 1.0F : 0.0F); });
}
