// The plain way: three loops on one thread.
#include <kjudge_dtypes.h>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const T* a = kj::input<T>(call, 0);
  const T* w = kj::input<T>(call, 1);
  const int64_t m = call->inputs[0].shape[0];
  const int64_t n = call->inputs[1].shape[0];
  const int64_t k = call->inputs[0].shape[1];
  for (int64_t row = 0; row < m; ++row) {
    for (int64_t column = 0; column < n; ++column) {
      float sum = 0;
      for (int64_t term = 0; term < k; ++term) sum += a[row * k + term] * w[column * k + term];
      kj::output<T>(call)[row * n + column] = sum;
    }
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
