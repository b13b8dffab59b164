// The plain way: one loop on one thread.
#include <kjudge_dtypes.h>

#include <cmath>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const T* x = kj::input<T>(call);
  T* y = kj::output<T>(call);
  const int64_t count = kj_elements(call->outputs);
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  const auto alpha = static_cast<float>(call->params[0]);
  for (int64_t row = 0; row * half < count; ++row) {
    for (int64_t column = 0; column < half; ++column) {
      const float a = x[row * 2 * half + column];
      const float b = x[row * 2 * half + half + column];
      y[row * half + column] = (a > 0 ? a : alpha * (std::exp(a) - 1)) * b;
    }
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
