// From samples to a time, and from two times to a speedup with its interval.
#pragma once

#include <span>
#include <vector>

#include "record/record.hpp"

namespace kjudge {

struct Estimate {
  double value = 0;
  double standard_error = 0;
  double freedom = 0;  ///< degrees of freedom
};

/// The mean without the top and bottom tenth, with Yuen's standard error. Needs two samples.
Estimate trimmed_mean(std::vector<double> samples);

/// `share` is from 0 to 1. Needs one sample.
double quantile(std::vector<double> samples, double share);

/// The chance of a false alarm that a 95% interval leaves.
inline constexpr double kAlpha = 0.05;

/// Student's t that leaves half of `alpha` in each tail.
double critical_t(double freedom, double alpha = kAlpha);

/// The logarithm of a ratio of two independent estimates, with Welch's degrees of freedom.
Estimate log_ratio(const Estimate& numerator, const Estimate& denominator);

/// The mean of independent estimates. Needs one.
Estimate mean_of(std::span<const Estimate> estimates);

struct Ratio {
  double value = 0;
  Interval interval{};  ///< 95%, symmetric in the logarithm

  double half_width() const { return interval[1] / value - 1; }
};

Ratio with_margin(double value, double log_margin);

Ratio ratio_of(const Estimate& numerator, const Estimate& denominator);

/// The ratios are taken as independent.
Ratio geometric_mean(std::span<const Ratio> ratios);

}  // namespace kjudge
