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
  return {timing.time_us, mean.standard_error / mean.value * timing.time_us, mean.freedom};
}

/// Half the width of the middle 80% of the samples, in logarithms.
double spread_of(const Timing& timing) {
  const std::vector<double>& samples = timing.samples.time_us;
  return samples.empty() ? 0 : std::log(quantile(samples, 0.9) / quantile(samples, 0.1)) / 2;
}

}  // namespace

Shift interleaved_shift(const Timing& older, const Timing& newer) {
  return {log_ratio(time_estimate(newer), time_estimate(older))};
}

Interval Shift::interval(double alpha) const {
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

Shift shift_between(const Timing& older, const Timing& newer, const Allowance& drift) {
  Shift shift = interleaved_shift(older, newer);
  if (older.interleaved && newer.interleaved) return shift;
  if (older.time_us == newer.time_us && older.samples.time_us == newer.samples.time_us)
    return {{0, 0, HUGE_VAL}};  // one measurement, given twice
  const auto moved = [](double from, double to) {
    return from > 0 && to > 0 ? std::log(to / from) : 0;
  };
  shift.drift = std::hypot(std::log1p(drift.share), drift.time_us / older.time_us);
  if (drift.for_spread) shift.drift = std::hypot(shift.drift, spread_of(older), spread_of(newer));
  shift.baseline = moved(older.baseline_us, newer.baseline_us);
  shift.floor = moved(older.floor_us, newer.floor_us);
  return shift;
}

std::optional<Shift> mean_shift(const std::vector<Shift>& shifts) {
  if (shifts.empty()) return std::nullopt;
  const auto count = static_cast<double>(shifts.size());
  Shift mean;
  std::vector<Estimate> measured;
  for (const Shift& shift : shifts) {
    measured.push_back(shift.measured);
    mean.drift += shift.drift / count;
    mean.baseline += shift.baseline / count;
    mean.floor += shift.floor / count;
  }
  mean.measured = mean_of(measured);
  return mean;
}

}  // namespace kjudge
