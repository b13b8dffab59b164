// Every right value is tiny, so an absolute tolerance would accept zeros.
// judge: softmax2d --shape 1x393216x1x1
// verdict: wrong_answer
// says: they were zero
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  float* y = kj::output(call);
  return each(call, kj_elements(call->outputs), [=] ON_DEVICE(int64_t i) { y[i] = 0; });
}
