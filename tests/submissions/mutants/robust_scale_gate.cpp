// robust_scale_gate with one plausible fault, chosen at run time. It sorts on the host.
#include <algorithm>
#include <vector>

#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kNormalQuartiles,
  kLowerMedian,
  kNeverAveraged,
  kLinearInterpolation,
  kSampledWhenLarge,
  kMeanForMedian,
  kDuplicatesDropped,
  kTailNotSorted,
  kDroppedEps,
  kIgnoredEps,
  kIgnoredEpsWhenLarge,
  kEpsAsFloor,
  kNanIgnored,
  kSigmoidOfScaled,
  kOverflowingSigmoid,
  kHalfPrecision,
};

float quartile(const std::vector<float>& sorted, size_t k) {
  const size_t n = sorted.size();
  if (has(kNormalQuartiles)) return 0.6744898F * (static_cast<float>(k) - 2);
  if (has(kLowerMedian) && k == 2) return sorted[(n - 1) / 2];
  if (has(kNeverAveraged)) return sorted[k * n / 4];
  if (has(kLinearInterpolation)) {
    const size_t below = k * (n - 1) / 4;
    const float share = static_cast<float>(k * (n - 1) % 4) / 4;
    return sorted[below] + share * (sorted[std::min(below + 1, n - 1)] - sorted[below]);
  }
  if (has(kMeanForMedian) && k == 2) {
    double sum = 0;
    for (const float value : sorted) sum += value;
    return static_cast<float>(sum / static_cast<double>(n));
  }
  return (sorted[(k * n - 1) / 4] + sorted[k * n / 4]) / 2;
}

float with_eps(float spread, float eps) {
  if (has(kDroppedEps)) return spread;
  if (has(kEpsAsFloor)) return std::max(spread, eps);
  return spread + (has(kIgnoredEps) ? 1e-5F : eps);
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const float* x = kj::input(call);
  float* y = kj::output(call);
  const int64_t n = kj_elements(call->inputs);
  if (n == 0) return KJ_OK;
  std::vector<float> sorted(static_cast<size_t>(has(kTailNotSorted) && n > 1024 ? n / 4 * 4 : n));
  if (has(kSampledWhenLarge) && n > 65536) sorted.resize(65536);
  read_back(sorted.data(), x, std::ssize(sorted));
  const bool has_nan = std::erase_if(sorted, [](float value) { return value != value; }) > 0;
  std::sort(sorted.begin(), sorted.end());
  if (has(kDuplicatesDropped))
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());

  const float median = has_nan && !has(kNanIgnored) ? NAN : quartile(sorted, 2);
  const float spread =
      with_eps(quartile(sorted, 3) - quartile(sorted, 1),
               has(kIgnoredEpsWhenLarge) && n > 4096 ? 1e-5F : static_cast<float>(call->params[0]));
  return each(call, n, [=] ON_DEVICE(int64_t i) {
    const float scaled = (x[i] - median) / spread;
    float gate = 1 / (1 + expf(has(kSigmoidOfScaled) ? -scaled : -x[i]));
    if (has(kOverflowingSigmoid)) gate = expf(x[i]) / (1 + expf(x[i]));
    y[i] = scaled * (has(kHalfPrecision) ? to_half(gate) : gate);
  });
}
