#include "judge/procedure.hpp"

#include <algorithm>

#include "judge/idle_watch.hpp"
#include "judge/timing.hpp"
#include "protocol/failure.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

/// One call per poison. Tiny cases get more, since one draw there may well miss a fault.
int64_t checked_calls(const CaseJob& job, const Signature& signature) {
  constexpr size_t kTinyBytes = 4096;
  const int64_t calls = signature.bytes() <= kTinyBytes ? 8 : 3;
  return std::max(job.under_tool || job.find_own_kernel ? 1 : calls, job.least_calls);
}

/// Stops after about a second, so that any number of samples fits the case's time limit.
Timing take_samples(CheckedCalls& trial, const CaseJob& job, const Signature& signature) {
  if (job.role == Role::kFloor) trial.choose_floor();
  Timing timing;
  std::vector<double>& times_us = timing.samples.time_us;
  const Stopwatch clock;
  do {
    times_us.push_back(trial.sample(job.role).time_us);
  } while (std::ssize(times_us) < job.samples && clock.seconds() < 1);
  timing.held = trial.held();
  timing.time_us = std::max(times_us.front(), 1e-3);
  add_rates(timing, signature);
  return timing;
}

}  // namespace

void run_trial(CheckedCalls& trial, const CaseJob& job, const Signature& signature,
               CaseResult& result) {
  // The baseline goes first, so that a broken reference shows before the submission is blamed.
  // A benchmark or a duel blames nobody, and is spared a baseline that may take seconds.
  if (!job.under_tool && job.samples == 0 && !job.duel_precision) trial.sample(Role::kBaseline);
  while (trial.submission_calls() < checked_calls(job, signature)) {
    trial.sample(Role::kSubmission);
    if (job.duel_precision) trial.sample(Role::kRival);
  }

  const bool has_work = job.spec.timed && signature.items() > 0;
  if (has_work && !job.reference && trial.all_out_of_range()) {
    throw Failure(Verdict::kSkipped,
                  "every right value is too large for the dtype, so writing infinities would pass");
  }
  if (job.samples > 0) {
    result.timing = take_samples(trial, job, signature);
  } else if (job.duel_precision) {
    result.timing = time_duel(trial, result.seed, job.timeout_s, *job.duel_precision);
  } else if (has_work && job.timed) {
    result.timing = time_case(trial, signature, result.seed, job.timeout_s);
    std::ranges::copy(timing_warnings(*result.timing, trial.asynchronous()),
                      std::back_inserter(result.warnings));
  } else if (has_work && !job.under_tool) {
    IdleWatch(trial).conclude();
  } else if (job.spec.timed && job.timed) {
    result.warnings.emplace_back("the inputs are empty, so there is nothing to time");
  }
  result.errors = trial.errors();
}

}  // namespace kjudge
