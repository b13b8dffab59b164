// The plain way: row by row on one thread.
#include <kjudge_dtypes.h>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const T* x = kj::input<T>(call);
  T* y = kj::output<T>(call);
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  for (int64_t row = 0; row < rows; ++row) {
    double sum = 0;  // a float32 sum of millions of terms drifts
    for (int64_t i = row * width; i < (row + 1) * width; ++i) {
      sum += x[i];
      y[i] = static_cast<float>(sum);
    }
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
