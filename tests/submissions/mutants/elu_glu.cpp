// elu_glu with one plausible fault, chosen at run time.
#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kIdentity,
  kRelu,
  kSwappedHalves,
  kInterleavedHalves,
  kIgnoredAlpha,
  kIgnoredAlphaInLongRows,
  kAlphaOnBothSides,
  kMaxOfBothBranches,
  kShortSeries,
  kNanBecomesZero,
  kHalfPrecision,
  kDroppedRowTail,
  kAtMost65535Rows,
  kRankTwoOnly,
};

ON_DEVICE float activate(float a, float alpha) {
  const float below = alpha * (expf(a) - 1);
  if (has(kIdentity)) return a;
  if (has(kRelu)) return a > 0 ? a : 0;
  if (has(kAlphaOnBothSides)) return a > 0 ? alpha * a : below;
  if (has(kMaxOfBothBranches)) return a != a ? a : fmaxf(a, alpha * (expf(fminf(a, 0)) - 1));
  if (has(kShortSeries) && a < 0 && a > -0.1F) return alpha * (a + a * a / 2);
  if (has(kNanBecomesZero)) return fmaxf(a, 0) + alpha * (expf(fminf(a, 0)) - 1);
  if (has(kHalfPrecision)) return a > 0 ? a : to_half(below);
  return a > 0 ? a : below;
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  EluGlu elu(call);
  if (has(kIgnoredAlpha) || (has(kIgnoredAlphaInLongRows) && elu.half > 64)) elu.alpha = 1;
  if (has(kRankTwoOnly) && call->outputs[0].ndim > 2)
    elu.half = elu.count / call->outputs[0].shape[0];
  return each(call, elu.count, [=] ON_DEVICE(int64_t i) {
    if (has(kDroppedRowTail) && elu.half > 4 && i % elu.half >= elu.half / 4 * 4) return;
    if (has(kAtMost65535Rows) && i / elu.half >= 65535) return;
    float a = has(kSwappedHalves) ? elu.b(i) : elu.a(i);
    float b = has(kSwappedHalves) ? elu.a(i) : elu.b(i);
    if (has(kInterleavedHalves)) {
      a = elu.x[2 * i];
      b = elu.x[2 * i + 1];
    }
    elu.y[i] = activate(a, elu.alpha) * b;
  });
}
