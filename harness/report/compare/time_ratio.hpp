// How far a time moved between two timings, and how sure that is.
#pragma once

#include "record/statistics.hpp"

namespace kjudge {

/// The logarithm of a new time over an old one, and all that it may be off by.
struct Shift {
  Estimate measured;
  double drift = 0;  ///< half the width of its 95% interval
  /// How far the baseline and the floor moved, which tells of the machine.
  double baseline = 0;
  double floor = 0;

  /// Of the logarithm.
  Interval interval(double alpha) const;
};

/// Between two timings that were interleaved, so that nothing drifted.
Shift interleaved_shift(const Timing& older, const Timing& newer);

/// The share by which one kernel's time may differ between two runs, 19 times in 20.
double usual_drift(std::string_view device, bool same_card);

/// What separate runs of one kernel may differ by.
struct Allowance {
  double share = 0;
  double time_us = 0;
  /// Other work on a host scatters the samples, and how much of it there is differs between runs.
  bool for_spread = false;
};

Shift shift_between(const Timing& older, const Timing& newer, const Allowance& drift);

/// Noise averages out over cases. Drift need not, since it may be the same for all.
std::optional<Shift> mean_shift(const std::vector<Shift>& shifts);

}  // namespace kjudge
