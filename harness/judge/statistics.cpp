#include "judge/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kjudge {
namespace {

double square(double value) { return value * value; }

Ratio with_margin(double value, double log_margin) {
  return {value, {value * std::exp(-log_margin), value * std::exp(log_margin)}};
}

}  // namespace

Estimate trimmed_mean(std::vector<double> samples) {
  std::ranges::sort(samples);
  const ptrdiff_t cut = std::ssize(samples) / 10;
  const auto first = samples.begin() + cut;
  const auto last = samples.end() - cut;
  const auto kept = static_cast<double>(last - first);
  const double mean = std::accumulate(first, last, 0.0) / kept;

  std::fill(samples.begin(), first, *first);
  std::fill(last, samples.end(), *(last - 1));
  const double winsorised_mean =
      std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
  double squares = 0;
  for (const double sample : samples) squares += square(sample - winsorised_mean);
  return {mean, std::sqrt(squares / (kept * (kept - 1))), kept - 1};
}

double quantile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples.at(
      static_cast<size_t>(std::lround(share * static_cast<double>(samples.size() - 1))));
}

double critical_t(double freedom) {
  constexpr std::array kFew{12.706, 4.303, 3.182, 2.776};
  if (freedom < 5) return kFew.at(static_cast<size_t>(std::max(freedom, 1.0)) - 1);
  // The Cornish-Fisher series around the normal quantile, good to 0.05% from here on.
  return 1.959964 + (2.37227 + (2.8225 + 2.5559 / freedom) / freedom) / freedom;
}

Ratio ratio_of(const Estimate& numerator, const Estimate& denominator) {
  const double above = square(numerator.standard_error / numerator.value);
  const double below = square(denominator.standard_error / denominator.value);
  const double value = numerator.value / denominator.value;
  if (above + below == 0) return with_margin(value, 0);
  const double welch_freedom = square(above + below) / (square(above) / numerator.freedom +
                                                        square(below) / denominator.freedom);
  return with_margin(value, critical_t(welch_freedom) * std::sqrt(above + below));
}

Ratio geometric_mean(std::span<const Ratio> ratios) {
  double logs = 0;
  double squared_margins = 0;
  for (const Ratio& ratio : ratios) {
    logs += std::log(ratio.value);
    squared_margins += square(std::log(ratio.interval[1] / ratio.value));
  }
  const auto count = static_cast<double>(ratios.size());
  return with_margin(std::exp(logs / count), std::sqrt(squared_margins) / count);
}

}  // namespace kjudge
