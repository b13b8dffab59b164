// The plain way: row by row on one thread.
#include <kjudge_dtypes.h>

#include <cmath>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const T* weight = kj::input<T>(call, 1);
  const T* bias = kj::input<T>(call, 2);
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  for (int64_t row = 0; row < rows; ++row) {
    const T* x = kj::input<T>(call, 0) + row * width;
    T* y = kj::output<T>(call) + row * width;
    double sum = 0;
    for (int64_t i = 0; i < width; ++i) sum += x[i];
    const double mean = sum / static_cast<double>(width);
    double squares = 0;
    for (int64_t i = 0; i < width; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const double scale = 1 / std::sqrt(squares / static_cast<double>(width) + call->params[0]);
    for (int64_t i = 0; i < width; ++i)
      y[i] = static_cast<float>((x[i] - mean) * scale * weight[i] + bias[i]);
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
