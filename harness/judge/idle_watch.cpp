#include "judge/idle_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/failure.hpp"
#include "record/statistics.hpp"

namespace kjudge {

IdleWatch::IdleWatch(CheckedCalls& calls)
    : probe_([&calls](Role role, double after_us) {
        return calls.on_gpu() ? calls.sample(role, after_us).idle_gap_us.value_or(0) : 0;
      }) {}

void IdleWatch::note(Role role, const Reading& reading) {
  if (!reading.idle_gap_us || role == Role::kBaseline || role == Role::kFloor) return;
  (role == Role::kWorkerFloor ? floor_gaps_us_ : gaps_us_).push_back(*reading.idle_gap_us);
}

void IdleWatch::conclude() {
  constexpr size_t kLeastProbes = 3;
  constexpr size_t kConfirmingProbes = 20;
  /// More than a wait's own cost varies by.
  constexpr double kMarginUs = 4;
  while (std::min(gaps_us_.size(), floor_gaps_us_.size()) < kLeastProbes) {
    floor_gaps_us_.push_back(probe_(Role::kWorkerFloor, 0));
    gaps_us_.push_back(probe_(Role::kSubmission, 0));
  }
  const double gap_us = quantile(gaps_us_, 0.5);
  if (gap_us - quantile(floor_gaps_us_, 0.5) < kMarginUs) return;

  // A wait can cost more than the floor's for innocent reasons: a memory pool to look over, or host
  // caches gone cold in a long call. That cost is the same however late the wait begins, while work
  // on the GPU would be over by then.
  std::vector<double> prompt_us;
  std::vector<double> late_us;
  while (late_us.size() < kConfirmingProbes) {
    prompt_us.push_back(probe_(Role::kSubmission, 0));
    late_us.push_back(probe_(Role::kSubmission, 2 * gap_us));
  }
  if (quantile(prompt_us, 0.25) - quantile(late_us, 0.75) < kMarginUs) return;
  throw Failure(Verdict::kRuleViolation,
                fmt::format("the GPU stays busy for about {:.0f} µs after the call has ended; make "
                            "the default stream wait for every other stream",
                            quantile(prompt_us, 0.5) - quantile(late_us, 0.5)));
}

}  // namespace kjudge
