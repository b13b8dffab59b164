// Accumulates in the tensors' own type.
// judge: pairwise_distance --shape 8x4096 --dtype float16
// verdict: wrong_answer
// says: elements are wrong
#include <kjudge_dtypes.h>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const auto* x1 = kj::input<kj::float16>(call, 0);
  const auto* x2 = kj::input<kj::float16>(call, 1);
  auto* y = kj::output<kj::float16>(call);
  const int64_t width = call->inputs[0].shape[1];
  return each(call, call->inputs[0].shape[0], [=] ON_DEVICE(int64_t row) {
    kj::float16 total = 0.0F;
    for (int64_t i = row * width; i < (row + 1) * width; ++i) {
      const float difference = static_cast<float>(x1[i]) - static_cast<float>(x2[i]) + 1e-6F;
      total = static_cast<float>(total) + difference * difference;
    }
    y[row] = sqrtf(total);
  });
}
