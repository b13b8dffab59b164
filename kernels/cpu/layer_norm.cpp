// y = (x - mean) / sqrt(variance + eps) * weight + bias, with the moments of each row of x.
//
// Threads take whole rows, and pass over each three times while it is in their cache.
#include <kjudge_dtypes.h>

#include <cmath>

#include "cpu/rows.hpp"

namespace kjudge::kernels {
namespace {

template <class T>
KJ_VECTORISED void normalise(const T* x, const T* weight, const T* bias, T* y, int64_t width,
                             double eps) {
  const auto count = static_cast<double>(width);
  const auto value = [x](int64_t i) -> float { return x[i]; };
  const auto mean = static_cast<float>(sum_of_row(width, value) / count);
  const auto square = [x, mean](int64_t i) { return (x[i] - mean) * (x[i] - mean); };
  const auto scale = static_cast<float>(1 / std::sqrt(sum_of_row(width, square) / count + eps));
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) y[i] = (x[i] - mean) * scale * weight[i] + bias[i];
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t width = call->inputs[0].shape[1];
  in_batches_of_rows(call->inputs[0].shape[0], width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      normalise(kj::input<T>(call, 0) + row * width, kj::input<T>(call, 1), kj::input<T>(call, 2),
                kj::output<T>(call) + row * width, width, call->params[0]);
    }
  });
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
