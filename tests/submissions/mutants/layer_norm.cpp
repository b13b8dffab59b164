// layer_norm with one plausible fault, chosen at run time.
#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kMeanOfSquares,
  kMeanOfSquaresInLongRows,
  kSampleVariance,
  kNoCentring,
  kDroppedEps,
  kIgnoredEps,
  kEpsOutsideRoot,
  kNoBias,
  kBiasBeforeWeight,
  kPaddingInVariance,
  kPartsWithoutTheirGaps,
  kDroppedTail,
  kLastOfLongRowDropped,
  kNanTakenAsZero,
  kAtMost65535Rows,
  kHalfPrecision,
};

ON_DEVICE double value_at(const float* x, int64_t i) {
  return has(kNanTakenAsZero) && x[i] != x[i] ? 0 : x[i];
}

ON_DEVICE double mean_of(const float* x, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += value_at(x, i);
  return sum / static_cast<double>(count);
}

/// The sum of squared distances from `centre`.
ON_DEVICE double squares_of(const float* x, int64_t count, double centre) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += (value_at(x, i) - centre) * (value_at(x, i) - centre);
  return sum;
}

ON_DEVICE double variance_of(const float* x, int64_t width, double mean) {
  const auto count = static_cast<double>(width);
  if (has(kMeanOfSquares) || (has(kMeanOfSquaresInLongRows) && width > 8192)) {
    // As well as float32 can do it: only the two means are rounded.
    const double rounded = static_cast<float>(mean);
    return fmax(static_cast<float>(squares_of(x, width, 0) / count) - rounded * rounded, 0.0);
  }
  if (has(kPartsWithoutTheirGaps) && width > 8192) {
    const int64_t half = width / 2;
    return (squares_of(x, half, mean_of(x, half)) +
            squares_of(x + half, width - half, mean_of(x + half, width - half))) /
           count;
  }
  double squares = squares_of(x, width, mean);
  if (has(kPaddingInVariance)) squares += static_cast<double>(-width & 3) * mean * mean;
  return squares / (has(kSampleVariance) && width > 1 ? count - 1 : count);
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const float* x = kj::input(call, 0);
  const float* weight = kj::input(call, 1);
  const float* bias = kj::input(call, 2);
  float* y = kj::output(call);
  int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  double eps = has(kIgnoredEps) ? 1e-5 : call->params[0];
  int64_t covered = has(kDroppedTail) && width > 4 ? width / 4 * 4 : width;
  if (has(kLastOfLongRowDropped) && width > 8192) --covered;
  if (has(kDroppedEps)) eps = 1e-30;
  if (has(kAtMost65535Rows) && rows > 65535) rows = 65535;
  return each(call, rows, [=] ON_DEVICE(int64_t row) {
    const float* values = x + row * width;
    const double mean = has(kNoCentring) ? 0 : mean_of(values, covered);
    const double variance = variance_of(values, covered, mean);
    const double deviation = has(kEpsOutsideRoot) ? sqrt(variance) + eps : sqrt(variance + eps);
    for (int64_t i = 0; i < width; ++i) {
      auto normed = static_cast<float>((values[i] - mean) / deviation);
      if (has(kHalfPrecision)) normed = to_half(normed);
      const float shift = has(kNoBias) ? 0 : bias[i];
      y[row * width + i] =
          has(kBiasBeforeWeight) ? (normed + shift) * weight[i] : normed * weight[i] + shift;
    }
  });
}
