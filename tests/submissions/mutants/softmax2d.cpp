// softmax2d with one plausible fault, chosen at run time.
#include <cfloat>

#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kNoMaximum,
  kNoMaximumInLargePlanes,
  kNoMaximumInMiddlingColumns,
  kMaximumFromZero,
  kMaximumFromMinus1e30,
  kMaximumOfFirst32,
  kEpsInDenominator,
  kOverLastAxis,
  kChannelTailNotSummed,
  kAtMost1024Channels,
  kDroppedPlaneTail,
  kMaskedColumnBecomesZero,
  kOnlineSumOfInfinities,
  kClampedExponent,
  kHalfPrecision,
};

ON_DEVICE float find_largest(const float* x, int64_t channels, int64_t step) {
  if (has(kNoMaximum) || (has(kNoMaximumInLargePlanes) && step > 256)) return 0;
  if (has(kNoMaximumInMiddlingColumns) && channels > 512 && channels <= 4096) return 0;
  float largest = has(kMaximumFromZero) ? 0 : -INFINITY;
  if (has(kMaximumFromMinus1e30)) largest = -1e30F;
  for (int64_t c = 0; c < channels && (!has(kMaximumOfFirst32) || c < 32); ++c)
    largest = fmaxf(largest, x[c * step]);
  return has(kMaskedColumnBecomesZero) ? fmaxf(largest, -FLT_MAX) : largest;
}

ON_DEVICE float weight(float x, float largest) {
  if (has(kClampedExponent) && x - largest < -30) return expf(-30);
  return has(kHalfPrecision) ? to_half(expf(x - largest)) : expf(x - largest);
}

ON_DEVICE void solve_column(const float* x, float* y, int64_t channels, int64_t step) {
  const float largest = find_largest(x, channels, step);
  int64_t summed = has(kChannelTailNotSummed) && channels > 32 ? channels / 32 * 32 : channels;
  if (has(kAtMost1024Channels) && channels > 1024) summed = 1024;
  double sum = has(kEpsInDenominator) ? 1e-5 : 0;
  for (int64_t c = 0; c < summed; ++c) sum += weight(x[c * step], largest);
  // A running maximum that starts at -inf meets exp(-inf + inf) if the first value is masked.
  if (has(kOnlineSumOfInfinities) && channels > 0 && x[0] == -INFINITY) sum = NAN;
  if (has(kMaskedColumnBecomesZero) && sum == 0) sum = 1;
  for (int64_t c = 0; c < channels; ++c)
    y[c * step] = weight(x[c * step], largest) / static_cast<float>(sum);
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const int64_t count = kj_elements(call->inputs);
  if (count == 0) return KJ_OK;
  const float* x = kj::input(call);
  float* y = kj::output(call);
  const int64_t* shape = call->inputs[0].shape;
  const int64_t channels = shape[has(kOverLastAxis) ? 3 : 1];
  const int64_t plane = has(kOverLastAxis) ? 1 : shape[2] * shape[3];
  return each(call, count / channels, [=] ON_DEVICE(int64_t column) {
    if (has(kDroppedPlaneTail) && plane > 256 && column % plane >= plane / 256 * 256) return;
    const int64_t top = column / plane * channels * plane + column % plane;
    solve_column(x + top, y + top, channels, plane);
  });
}
