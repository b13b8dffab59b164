// How far a time moved between two timings, and how sure that is.
#pragma once

#include "record/statistics.hpp"

namespace kjudge {

/// The logarithm of a new time over an old one, and all that it may be off by.
struct TimeRatio {
  Estimate measured;
  double drift = 0;  ///< half the width of its 95% interval
  /// How far the baseline and the floor moved, which tells of the machine.
  double baseline = 0;
  double floor = 0;

  /// The confidence interval of the logarithm.
  Interval interval(double alpha) const;
};

/// The ratio of two timings that were interleaved in one run, and so need no allowance for drift.
TimeRatio interleaved_ratio(const Timing& older, const Timing& newer);

/// The share by which one kernel's time may differ between two runs, 19 times in 20.
double usual_drift(std::string_view device, bool same_card);

/// What separate runs of one kernel may differ by.
struct Allowance {
  double share = 0;
  double time_us = 0;
  /// Other work on a host scatters the samples, and how much of it there is differs between runs.
  bool for_spread = false;
};

TimeRatio ratio_between_runs(const Timing& older, const Timing& newer, const Allowance& drift);

/// Noise averages out over cases. Drift need not, since it may be the same for all.
std::optional<TimeRatio> mean_ratio(const std::vector<TimeRatio>& ratios);

}  // namespace kjudge
