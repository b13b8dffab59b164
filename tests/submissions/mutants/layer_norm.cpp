// layer_norm with one plausible fault, chosen by -DFAULT.
#include "../portable.hpp"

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
constexpr Fault kFault = FAULT;

ON_DEVICE double value_at(const float* x, int64_t i) {
  return kFault == kNanTakenAsZero && x[i] != x[i] ? 0 : x[i];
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
  if (kFault == kMeanOfSquares || (kFault == kMeanOfSquaresInLongRows && width > 8192)) {
    // As well as float32 can do it: only the two means are rounded.
    const double rounded = static_cast<float>(mean);
    return fmax(static_cast<float>(squares_of(x, width, 0) / count) - rounded * rounded, 0.0);
  }
  if (kFault == kPartsWithoutTheirGaps && width > 8192) {
    const int64_t half = width / 2;
    return (squares_of(x, half, mean_of(x, half)) +
            squares_of(x + half, width - half, mean_of(x + half, width - half))) /
           count;
  }
  double squares = squares_of(x, width, mean);
  if (kFault == kPaddingInVariance) squares += static_cast<double>(-width & 3) * mean * mean;
  return squares / (kFault == kSampleVariance && width > 1 ? count - 1 : count);
}

kj_status kj_solve(const kj_call* call) {
  const float* x = kj::input(call, 0);
  const float* weight = kj::input(call, 1);
  const float* bias = kj::input(call, 2);
  float* y = kj::output(call);
  int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  double eps = kFault == kIgnoredEps ? 1e-5 : call->params[0];
  int64_t covered = kFault == kDroppedTail && width > 4 ? width / 4 * 4 : width;
  if (kFault == kLastOfLongRowDropped && width > 8192) --covered;
  if (kFault == kDroppedEps) eps = 1e-30;
  if (kFault == kAtMost65535Rows && rows > 65535) rows = 65535;
  return each(call, rows, [=] ON_DEVICE(int64_t row) {
    const float* values = x + row * width;
    const double mean = kFault == kNoCentring ? 0 : mean_of(values, covered);
    const double variance = variance_of(values, covered, mean);
    const double deviation =
        kFault == kEpsOutsideRoot ? sqrt(variance) + eps : sqrt(variance + eps);
    for (int64_t i = 0; i < width; ++i) {
      auto normed = static_cast<float>((values[i] - mean) / deviation);
      if (kFault == kHalfPrecision) normed = to_half(normed);
      const float shift = kFault == kNoBias ? 0 : bias[i];
      y[row * width + i] =
          kFault == kBiasBeforeWeight ? (normed + shift) * weight[i] : normed * weight[i] + shift;
    }
  });
}
