// The plain way: query by query on one thread.
#include <kjudge_dtypes.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const int64_t length = shape[2];
  const int64_t width = shape[3];
  const bool causal = call->params[0] != 0;
  const float scale = 1 / std::sqrt(static_cast<float>(width));
  std::vector<float> storage(static_cast<size_t>(length));
  float* weights = storage.data();
  for (int64_t row = 0; row < shape[0] * shape[1] * length; ++row) {
    const T* q = kj::input<T>(call, 0) + row * width;
    const T* k = kj::input<T>(call, 1) + row / length * length * width;
    const T* v = kj::input<T>(call, 2) + row / length * length * width;
    const int64_t keys = causal ? row % length + 1 : length;
    for (int64_t key = 0; key < keys; ++key) {
      float score = 0;
      for (int64_t i = 0; i < width; ++i) score += q[i] * k[key * width + i];
      weights[key] = score * scale;
    }
    const float largest = *std::max_element(weights, weights + keys);
    float total = 0;
    for (int64_t key = 0; key < keys; ++key) {
      weights[key] = std::exp(weights[key] - largest);
      total += weights[key];
    }
    for (int64_t i = 0; i < width; ++i) {
      float sum = 0;
      for (int64_t key = 0; key < keys; ++key) sum += weights[key] * v[key * width + i];
      kj::output<T>(call)[row * width + i] = sum / total;
    }
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
