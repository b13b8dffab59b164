#include "record/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace kjudge {
namespace {

double square(double value) { return value * value; }

/// Where `below` turns false, between 0 and `high`.
double crossing(double high, const auto& below) {
  double low = 0;
  for (int step = 0; step < 32; ++step) {
    const double middle = (low + high) / 2;
    (below(middle) ? low : high) = middle;
  }
  return high;
}

/// The chance that Student's |t| is under sqrt(freedom) * tan(angle), which is a finite series.
double t_within(double angle, int freedom) {
  const bool odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= square(cosine) * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return odd ? (angle + sum) * 2 / std::numbers::pi : sum;
}

Estimate sum_of(std::span<const Estimate> estimates) {
  double sum = 0;
  double variance = 0;
  double uncertainty = 0;
  for (const Estimate& one : estimates) {
    sum += one.value;
    if (one.standard_error == 0) continue;
    variance += square(one.standard_error);
    uncertainty += square(square(one.standard_error)) / one.freedom;
  }
  return {sum, std::sqrt(variance), uncertainty > 0 ? square(variance) / uncertainty : HUGE_VAL};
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

double critical_t(double freedom, double alpha) {
  constexpr double kManyDegrees = 30;
  if (freedom < kManyDegrees) {
    const int whole = std::max(static_cast<int>(freedom), 1);
    const double angle =
        crossing(std::numbers::pi / 2, [&](double at) { return t_within(at, whole) < 1 - alpha; });
    return std::sqrt(whole) * std::tan(angle);
  }
  const double z =
      crossing(10, [&](double at) { return std::erfc(at / std::numbers::sqrt2) > alpha; });
  // The Cornish-Fisher series around the normal quantile.
  const double z2 = z * z;
  const double third = (((3 * z2 + 19) * z2 + 17) * z2 - 15) / 384;
  const double second = ((5 * z2 + 16) * z2 + 3) / 96;
  return z * (1 + ((z2 + 1) / 4 + (second + third / freedom) / freedom) / freedom);
}

Estimate log_ratio(const Estimate& numerator, const Estimate& denominator) {
  const auto in_logs = [](const Estimate& one) {
    return Estimate{0, one.standard_error / one.value, one.freedom};
  };
  Estimate ratio = sum_of(std::array{in_logs(numerator), in_logs(denominator)});
  ratio.value = std::log(numerator.value / denominator.value);
  return ratio;
}

Estimate mean_of(std::span<const Estimate> estimates) {
  const Estimate sum = sum_of(estimates);
  const auto count = static_cast<double>(estimates.size());
  return {sum.value / count, sum.standard_error / count, sum.freedom};
}

Ratio with_margin(double value, double log_margin) {
  return {value, {value * std::exp(-log_margin), value * std::exp(log_margin)}};
}

Ratio ratio_of(const Estimate& numerator, const Estimate& denominator) {
  const Estimate logs = log_ratio(numerator, denominator);
  return with_margin(numerator.value / denominator.value,
                     critical_t(logs.freedom) * logs.standard_error);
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
