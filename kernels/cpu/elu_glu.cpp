// y = elu(a, alpha) * b, where a and b are the halves of each row of x: 12 bytes per output.
//
// Threads take pieces of the flat output, so one long row spreads as well as many short ones.
#include <kjudge.h>

#include "cpu/simd.hpp"

namespace kjudge::kernels {
namespace {

KJ_VECTORISED void gate_range(const float* x, float* y, int64_t begin, int64_t end, int64_t half,
                              float alpha) {
  for (int64_t row = begin / half; row * half < end; ++row) {
    const float* a = x + row * half;  // indexed as y is
    const int64_t stop = std::min(end, (row + 1) * half);
#pragma omp simd
    for (int64_t i = std::max(begin, row * half); i < stop; ++i) {
      const float below_zero = alpha * (exp_nonpositive(a[i]) - 1);
      y[i] = (a[i] > 0 ? a[i] : below_zero) * a[i + half];
    }
  }
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const int64_t count = kj_elements(call->outputs);
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  in_pieces(count, kPiece, 2 * count, [&](int64_t begin, int64_t end) {
    gate_range(kj::input(call), kj::output(call), begin, end, half,
               static_cast<float>(call->params[0]));
  });
  return KJ_OK;
}
