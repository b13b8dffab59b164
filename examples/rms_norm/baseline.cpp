// The plain way: one row after another, on one thread.
#include <kjudge_dtypes.h>

#include <cmath>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  const T* weight = kj::input<T>(call, 1);
  for (int64_t row = 0; row < rows; ++row) {
    const T* x = kj::input<T>(call, 0) + row * width;
    T* y = kj::output<T>(call) + row * width;
    double sum = 0;
    for (int64_t i = 0; i < width; ++i) sum += float(x[i]) * float(x[i]);
    const auto scale =
        static_cast<float>(1 / std::sqrt(sum / static_cast<double>(width) + call->params[0]));
    for (int64_t i = 0; i < width; ++i) y[i] = float(x[i]) * scale * float(weight[i]);
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
