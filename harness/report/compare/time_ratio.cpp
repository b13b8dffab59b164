#include "report/compare/time_ratio.hpp"

#include <algorithm>
#include <cmath>

namespace kjudge {
namespace {

/// Without samples, the speedup's interval bounds the time's.
Estimate time_estimate(const Timing& timing) {
  if (timing.samples.time_us.size() < 2) {
    const double share = std::log(timing.speedup_ci[1] / timing.speedup) / critical_t(HUGE_VAL);
    return {timing.time_us, share * timing.time_us, HUGE_VAL};
  }
  const Estimate mean = trimmed_mean(timing.samples.time_us);
  const double noise_us = mean.standard_error / mean.value * timing.time_us;
  return {timing.time_us, std::hypot(noise_us, timing.placement_error_us.value_or(0)),
          mean.freedom};
}

/// Half the width of the middle 80% of the samples, in logarithms.
double spread_of(const Timing& timing) {
  const std::vector<double>& samples = timing.samples.time_us;
  return samples.empty() ? 0 : std::log(quantile(samples, 0.9) / quantile(samples, 0.1)) / 2;
}

}  // namespace

TimeRatio interleaved_ratio(const Timing& older, const Timing& newer) {
  return {log_ratio(time_estimate(newer), time_estimate(older))};
}

Interval TimeRatio::interval(double alpha) const {
  const double margin = std::hypot(critical_t(measured.freedom, alpha) * measured.standard_error,
                                   critical_t(HUGE_VAL, alpha) / critical_t(HUGE_VAL) * drift);
  // The kernel may have moved with the baseline, with the floor, or with neither.
  return {measured.value - std::max({0.0, baseline, floor}) - margin,
          measured.value - std::min({0.0, baseline, floor}) + margin};
}

double usual_drift(std::string_view device, bool same_card) {
  if (device != "cuda") return 0.1;
  return same_card ? 0.008 : 0.02;
}

TimeRatio ratio_between_runs(const Timing& older, const Timing& newer, const Allowance& drift) {
  TimeRatio time_ratio = interleaved_ratio(older, newer);
  if (older.interleaved && newer.interleaved) return time_ratio;
  if (older.time_us == newer.time_us && older.samples.time_us == newer.samples.time_us)
    return {{0, 0, HUGE_VAL}};  // one measurement, given twice
  const auto moved = [](double from, double to) {
    return from > 0 && to > 0 ? std::log(to / from) : 0;
  };
  time_ratio.drift = std::hypot(std::log1p(drift.share), drift.time_us / older.time_us);
  if (drift.for_spread)
    time_ratio.drift = std::hypot(time_ratio.drift, spread_of(older), spread_of(newer));
  time_ratio.baseline = moved(older.baseline_us, newer.baseline_us);
  time_ratio.floor = moved(older.floor_us, newer.floor_us);
  return time_ratio;
}

std::optional<TimeRatio> mean_ratio(const std::vector<TimeRatio>& ratios) {
  if (ratios.empty()) return std::nullopt;
  const auto count = static_cast<double>(ratios.size());
  TimeRatio mean;
  std::vector<Estimate> measured;
  for (const TimeRatio& time_ratio : ratios) {
    measured.push_back(time_ratio.measured);
    mean.drift += time_ratio.drift / count;
    mean.baseline += time_ratio.baseline / count;
    mean.floor += time_ratio.floor / count;
  }
  mean.measured = mean_of(measured);
  return mean;
}

}  // namespace kjudge
