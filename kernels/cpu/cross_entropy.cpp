// loss = log(sum of exp(logits)) - logits[target] for each row, or 0 where the target is -100.
//
// Threads take whole rows, and pass over each twice while it is in their cache.
#include <kjudge_dtypes.h>

#include <cmath>

#include "cpu/rows.hpp"

namespace kjudge::kernels {
namespace {

constexpr int64_t kIgnored = -100;

template <class T>
KJ_VECTORISED float loss_of(const T* logits, int64_t classes, int64_t target) {
  float largest = -INFINITY;
#pragma omp simd reduction(max : largest)
  for (int64_t i = 0; i < classes; ++i) {
    const float logit = logits[i];
    largest = logit > largest ? logit : largest;
  }
  const double sum = sum_of_row(
      classes, [logits, largest](int64_t i) { return exp_nonpositive(logits[i] - largest); });
  return largest - logits[target] + std::log(static_cast<float>(sum));
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t classes = call->inputs[0].shape[1];
  in_batches_of_rows(call->inputs[0].shape[0], classes, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t target = kj::input<int64_t>(call, 1)[row];
      kj::output<float>(call)[row] =
          target == kIgnored ? 0 : loss_of(kj::input<T>(call) + row * classes, classes, target);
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
