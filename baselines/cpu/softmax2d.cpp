// The plain way: column by column on one thread.
#include <kjudge_dtypes.h>

#include <algorithm>
#include <cmath>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const int64_t* shape = call->inputs[0].shape;
  const int64_t channels = shape[1];
  const int64_t plane = shape[2] * shape[3];
  for (int64_t column = 0; column < shape[0] * plane; ++column) {
    const int64_t top = column / plane * channels * plane + column % plane;
    const T* x = kj::input<T>(call) + top;
    T* y = kj::output<T>(call) + top;

    float largest = -INFINITY;
    for (int64_t c = 0; c < channels; ++c) largest = std::max<float>(largest, x[c * plane]);
    double sum = 0;
    for (int64_t c = 0; c < channels; ++c) {
      const float weight = std::exp(x[c * plane] - largest);
      y[c * plane] = weight;
      sum += weight;
    }
    for (int64_t c = 0; c < channels; ++c) y[c * plane] = y[c * plane] / static_cast<float>(sum);
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
