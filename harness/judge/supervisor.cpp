#include "judge/supervisor.hpp"

#include <fmt/core.h>

#include "judge/case_result.hpp"

namespace kjudge {

Supervisor::Supervisor(WorkerSetup setup, fs::path module, std::unique_ptr<WorkerProcess> fresh)
    : setup_(std::move(setup)), module_(std::move(module)), worker_(std::move(fresh)) {}

WorkerProcess& Supervisor::worker() {
  if (!worker_) worker_ = std::make_unique<WorkerProcess>(setup_);
  return *worker_;
}

void Supervisor::start_afresh() {
  worker_.reset();
  loaded_ = false;
}

CaseOutcome Supervisor::attempt(const CaseJob& job) {
  if (!loaded_) {
    load_failure_ = worker().load(module_, job);
    if (rival_ && !load_failure_) load_failure_ = worker().load(*rival_, job);
  }
  loaded_ = true;
  CaseOutcome outcome{blank_result(job), /*tainted=*/true};
  if (load_failure_) {
    outcome.result.verdict = load_failure_->verdict;
    outcome.result.message = load_failure_->message;
    outcome.result.printed = load_failure_->printed;
  } else {
    outcome = worker().judge(job);
  }
  if (outcome.tainted) start_afresh();
  return outcome;
}

/// The case runs again in a fresh worker, with the baseline in the submission's place. If that
/// goes well, the fault was the submission's.
void Supervisor::place_blame(const CaseJob& job, CaseOutcome& outcome) {
  WorkerProcess& witness = worker();
  const Stopwatch clock;
  CaseJob again = job;
  again.timed = job.timed && outcome.result.verdict == Verdict::kJudgeError;

  const CaseOutcome control = witness.judge(again);
  const double control_s = clock.seconds();
  if (control.tainted) start_afresh();

  CaseResult& result = outcome.result;
  if (control.result.verdict == Verdict::kSkipped) {
    result = control.result;
  } else if (control.result.verdict != Verdict::kAccepted) {
    // We made up a reference's edge checks, so they cannot be held against it.
    result.verdict = job.reference && !job.spec.timed ? Verdict::kSkipped : Verdict::kJudgeError;
    result.message = "the case fails without the submission too: " + control.result.message;
  } else if (result.verdict == Verdict::kTimeLimit && control_s > job.timeout_s / 2) {
    result.verdict = Verdict::kJudgeError;
    result.message = fmt::format(
        "the baseline and the reference alone take {:.2g} s of the {:g} s allowed; raise --timeout",
        control_s, job.timeout_s);
  } else if (result.verdict == Verdict::kJudgeError) {
    result.verdict = Verdict::kRuntimeError;
    result.message =
        "it disturbed the judge's own work, which goes well without it: " + result.message;
  }
}

CaseOutcome Supervisor::judge(const CaseJob& job) {
  CaseOutcome outcome = attempt(job);
  if (outcome.unclear) place_blame(job, outcome);
  return outcome;
}

}  // namespace kjudge
