#include "run/paired_timing.hpp"

#include <algorithm>
#include <cmath>

#include "record/statistics.hpp"

namespace kjudge {

TimedPair time_in_pair(Supervisor& supervisor, CaseJob job, double threshold, double alpha) {
  /// With less, the budget would end every timing.
  constexpr double kLeastThreshold = 0.002;
  // The strict interval then reaches half way to the threshold, so a change of twice the threshold
  // is missed only by a fluke.
  const double precision =
      std::max(threshold, kLeastThreshold) / 2 * critical_t(HUGE_VAL) / critical_t(HUGE_VAL, alpha);
  job.mode = PairedTiming{precision, threshold};
  CaseOutcome outcome = supervisor.attempt(job);
  if (!outcome.result.timing) return {.failure = std::move(outcome)};

  Timing& both = *outcome.result.timing;
  const auto side = [&](double time_us, std::vector<double> samples) {
    return Timing{.time_us = time_us,
                  .held = both.held,
                  .samples = {.time_us = std::move(samples)},
                  .interleaved = true};
  };
  return {.older = side(both.baseline_us, std::move(both.samples.baseline_us)),
          .newer = side(both.time_us, std::move(both.samples.time_us))};
}

}  // namespace kjudge
