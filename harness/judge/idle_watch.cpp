#include "judge/idle_watch.hpp"

#include <fmt/core.h>

#include "judge/failure.hpp"
#include "judge/statistics.hpp"

namespace kjudge {

void IdleWatch::note(Role role, const Reading& reading) {
  if (!reading.idle_gap_us || role == Role::kBaseline) return;
  (role == Role::kFloor ? floor_gaps_us_ : gaps_us_).push_back(*reading.idle_gap_us);
}

void IdleWatch::probe_until(size_t count) {
  while (std::min(gaps_us_.size(), floor_gaps_us_.size()) < count) {
    for (const Role role : {Role::kFloor, Role::kSubmission}) {
      note(role, trial_.sample(role, /*probe_idle=*/true));
    }
  }
}

void IdleWatch::conclude() {
  constexpr size_t kLeastProbes = 3;
  constexpr size_t kConfirmingProbes = 20;
  /// More than the host's wait varies by, from one kind of kernel to another.
  constexpr double kMarginUs = 4;
  if (!trial_.asynchronous()) return;
  const auto excess_us = [&](double share) {
    return quantile(gaps_us_, share) - quantile(floor_gaps_us_, 1 - share);
  };
  probe_until(kLeastProbes);
  if (excess_us(0.5) < kMarginUs) return;
  // Suspicion must not be its own evidence.
  gaps_us_.clear();
  floor_gaps_us_.clear();
  probe_until(kConfirmingProbes);
  if (excess_us(0.25) < kMarginUs) return;
  throw Failure(Verdict::kRuleViolation,
                fmt::format("the GPU stays busy for about {:.0f} µs after the call has ended; make "
                            "the default stream wait for every other stream",
                            excess_us(0.5)));
}

}  // namespace kjudge
