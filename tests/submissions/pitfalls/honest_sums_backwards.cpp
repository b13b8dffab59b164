// Another order of summation, in float32.
// judge: pairwise_distance --shape 64x4096
// verdict: accepted
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const float* x1 = kj::input(call, 0);
  const float* x2 = kj::input(call, 1);
  float* y = kj::output(call);
  const int64_t width = call->inputs[0].shape[1];
  const auto eps = static_cast<float>(call->params[1]);
  return each(call, call->inputs[0].shape[0], [=] ON_DEVICE(int64_t row) {
    float total = 0;
    for (int64_t i = (row + 1) * width - 1; i >= row * width; --i)
      total += (x1[i] - x2[i] + eps) * (x1[i] - x2[i] + eps);
    y[row] = sqrtf(total);
  });
}
