// The plain way: row by row on one thread.
#include <kjudge_dtypes.h>

#include <algorithm>
#include <cmath>

namespace {

constexpr int64_t kIgnored = -100;

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t classes = call->inputs[0].shape[1];
  for (int64_t row = 0; row < rows; ++row) {
    const T* logits = kj::input<T>(call, 0) + row * classes;
    const int64_t target = kj::input<int64_t>(call, 1)[row];
    float largest = -INFINITY;
    for (int64_t i = 0; i < classes; ++i) largest = std::max<float>(largest, logits[i]);
    double sum = 0;
    for (int64_t i = 0; i < classes; ++i) sum += std::exp(logits[i] - largest);
    kj::output<float>(call)[row] =
        target == kIgnored ? 0 : largest - logits[target] + static_cast<float>(std::log(sum));
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
