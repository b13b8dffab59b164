// The plain way: row by row on one thread.
#include <kjudge_dtypes.h>

#include <cmath>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const T* x1 = kj::input<T>(call, 0);
  const T* x2 = kj::input<T>(call, 1);
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  const double p = call->params[0];
  const auto eps = static_cast<float>(call->params[1]);
  for (int64_t row = 0; row < rows; ++row) {
    double total = 0;
    for (int64_t i = row * width; i < (row + 1) * width; ++i) {
      const double size = std::abs(x1[i] - x2[i] + eps);
      if (std::isinf(p)) {
        if (size > total || std::isnan(size)) total = size;
      } else {
        total += p == 2 ? size * size : std::pow(size, p);
      }
    }
    kj::output<T>(call)[row] = static_cast<float>(std::isinf(p) ? total : std::pow(total, 1 / p));
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
