// y = elu(a, alpha) * b, where a and b are the halves of each row of x: 12 bytes per output.
//
// Threads take pieces of the flat output, so one long row spreads as well as many short ones.
#include <kjudge_dtypes.h>

#include "cpu/simd.hpp"

namespace kjudge::kernels {
namespace {

template <class T>
KJ_VECTORISED void gate_range(const T* x, T* y, int64_t begin, int64_t end, int64_t half,
                              float alpha) {
  for (int64_t row = begin / half; row * half < end; ++row) {
    const T* a = x + row * half;  // indexed as y is
    const int64_t stop = std::min(end, (row + 1) * half);
#pragma omp simd
    for (int64_t i = std::max(begin, row * half); i < stop; ++i) {
      const float gate = a[i];
      const float below_zero = alpha * (exp_nonpositive(gate) - 1);
      y[i] = (gate > 0 ? gate : below_zero) * a[i + half];
    }
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t count = kj_elements(call->outputs);
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  in_pieces(count, kPiece, 2 * count, [&](int64_t begin, int64_t end) {
    gate_range(kj::input<T>(call), kj::output<T>(call), begin, end, half,
               static_cast<float>(call->params[0]));
  });
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
