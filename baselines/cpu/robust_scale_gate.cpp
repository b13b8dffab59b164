// The plain way: sort a copy, read off the quartiles, then one loop.
#include <kjudge_dtypes.h>

#include <algorithm>
#include <cmath>

namespace {

float quartile(const float* sorted, int64_t n, int k) {
  const int64_t rank = k * n / 4;
  return k * n % 4 == 0 ? (sorted[rank - 1] + sorted[rank]) / 2 : sorted[rank];
}

template <class T>
kj_status solve(const kj_call* call) {
  const T* x = kj::input<T>(call);
  T* y = kj::output<T>(call);
  const int64_t n = kj_elements(call->inputs);
  if (n == 0) return KJ_OK;
  if (std::any_of(x, x + n, [](float value) { return std::isnan(value); })) {
    std::fill_n(y, n, NAN);
    return KJ_OK;
  }
  auto* sorted = static_cast<float*>(call->workspace);
  std::copy_n(x, n, sorted);
  std::sort(sorted, sorted + n);
  const float median = quartile(sorted, n, 2);
  const float spread =
      quartile(sorted, n, 3) - quartile(sorted, n, 1) + static_cast<float>(call->params[0]);
  for (int64_t i = 0; i < n; ++i) y[i] = (x[i] - median) / spread / (1 + std::exp(-x[i]));
  return KJ_OK;
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  return static_cast<size_t>(kj_elements(call->inputs)) * sizeof(float);
}

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
