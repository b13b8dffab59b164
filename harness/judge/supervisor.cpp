#include "judge/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "judge/case_result.hpp"
#include "judge/case_runner.hpp"
#include "judge/turn.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/timeline.hpp"

namespace kjudge {

namespace {

using Use = GpuLock::Use;

bool takes_times(const CaseJob& job) {
  return (job.is<Timed>() && job.spec.timed) || job.is<Sampling>() || job.is<PairedTiming>() ||
         job.is<Tracing>();
}

/// In the words of cuBLAS and cuDNN, or of CUDA.
bool tells_of_memory(const std::string& text) {
  return std::ranges::any_of(
      std::array{"_ALLOC_FAILED", "_ALLOCATION_FAILED", "out of memory"},
      [&](const char* sign) { return text.find(sign) != std::string::npos; });
}

/// Whether other judgings on the GPU can bring this outcome about. They take memory, even while
/// they are stopped, and unless the case had its turn alone, time.
bool may_be_crowding(const CaseOutcome& outcome, bool alone) {
  const CaseResult& result = outcome.result;
  const Verdict verdict = result.verdict;
  if (outcome.over_host_limit) return false;
  if (verdict == Verdict::kSkipped) return outcome.unclear || result.needed_bytes;
  const bool is_error = verdict == Verdict::kRuntimeError || verdict == Verdict::kJudgeError;
  if (verdict == Verdict::kMemoryLimit || (is_error && tells_of_memory(result.message)) ||
      outcome.lacked_room) {
    return true;
  }
  return !alone && (verdict == Verdict::kTimeLimit || verdict == Verdict::kJudgeError);
}

}  // namespace

Supervisor::Supervisor(const Processes& processes, std::vector<SubmissionSpec> submissions)
    : checker_(processes.checker),
      worker_(processes.start_worker),
      memory_limit_bytes_(processes.memory_limit_bytes),
      submissions_(std::move(submissions)),
      turns_(processes.turns),
      mirrored_(environment_value("KJUDGE_NO_IPC") == "1") {}

/// Closing a GPU is work on it, and so waits for a turn, unless the run is being abandoned.
Supervisor::~Supervisor() {
  try {
    if (std::uncaught_exceptions() == 0) start_afresh();
  } catch (const std::exception&) {
    worker_.end();
  }
}

bool Supervisor::crowded() const {
  return turns_.tenants() > (checker_.running() ? 1 : 0) + (worker_.running() ? 1 : 0);
}

void Supervisor::start_afresh() {
  if (!worker_.running()) return;
  const GpuLock lock = turns_.take(Use::kChecking);
  end_worker();
}

void Supervisor::pause_worker() {
  if (worker_.running() && worker_.get().setup().device == "cuda") worker_.get().pause();
}

void Supervisor::end_worker() {
  const TimelineStep step("worker", "end");
  worker_.end();
  loaded_ = false;
}

/// Opening a GPU takes a worker about as long as a small reference's calibrations take the checker.
/// Beside other judgings that gains nothing. What fails here is left for the case itself to find.
void Supervisor::calibrate_while_starting(ServerProcess& worker) {
  if (worker.setup().device != "cuda" || crowded()) return;
  for (CaseJob job : std::exchange(expected_, {})) {
    if (!job.problem->model || !worker.is_starting()) return;
    job.mode = MappingOnly();
    if (run(job, nullptr).unclear || needs_room_) return;
  }
}

/// From now on its turns are alone, and begin once the others have closed their cases.
void Supervisor::claim_room() {
  needs_room_ = true;
  end_worker();
  turns_.make_room();
}

/// No case is open yet, so a build here gives way even if the cases are large.
void Supervisor::load_in_turn(const CaseJob& job) {
  while (!loaded_) {
    const Turn turn(turns_.take(needs_room_ ? Use::kWhole : Use::kChecking), checker_, &worker_);
    try {
      load(job);
      pause_worker();
    } catch (const MachineError& error) {  // a process could not open the device
      checker_.end();
      end_worker();
      if (needs_room_ || !tells_of_memory(error.what())) throw;
      claim_room();
    }
  }
}

void Supervisor::load(const CaseJob& job) {
  loaded_crowded_ = crowded();
  ServerProcess& checker = checker_.get();  // so that it starts while the worker does
  ServerProcess& worker = worker_.get();
  checker.environment();
  calibrate_while_starting(worker);
  load_failure_.reset();
  try {
    for (const SubmissionSpec& submission : submissions_) {
      worker.allow({job.timeout_s, memory_limit_bytes_});
      worker.ask(Load{*job.problem, submission, model_seed(job.run_seed), submissions_.size() > 1});
    }
  } catch (const Failure& failure) {
    load_failure_ = failure.report;
    if (worker.broken()) load_failure_->message.insert(0, "while it was being loaded, ");
    printed_ = worker.take_output();
    end_worker();  // while the turn lasts, since a kernel that it has launched may run on
  }
  loaded_ = true;
}

CaseOutcome Supervisor::run(const CaseJob& job, ServerProcess* worker) {
  const TimelineStep step("case", job.spec.id);
  ServerProcess& checker = checker_.get();
  checker.allow({job.timeout_s, memory_limit_bytes_});
  if (worker != nullptr) worker->allow({job.timeout_s, memory_limit_bytes_});
  CaseOutcome outcome = run_case(job, {checker, worker, checker.setup().device == "cuda"},
                                 {.python_worker = worker != nullptr && worker->setup().python,
                                  .mirrored = mirrored_,
                                  .found_large = [this] { needs_room_ = true; }});
  outcome.compared_s = checker.compared_s();
  checker_died_ = checker.has_ended();
  comparing_timed_out_ = checker.timed_out_comparing();
  if (checker.broken() || checker_died_) checker_.end();
  return outcome;
}

CaseOutcome Supervisor::attempt_now(const CaseJob& job) {
  if (!loaded_) load(job);
  if (load_failure_) {
    loaded_ = false;
    CaseOutcome outcome{.result = blank_result(job),
                        .unclear = load_failure_->verdict == Verdict::kJudgeError,
                        .tainted = true,
                        .over_host_limit = load_failure_->over_host_limit};
    outcome.result.verdict = load_failure_->verdict;
    outcome.result.message = load_failure_->message;
    outcome.result.printed = last_words(printed_);
    return outcome;
  }
  ServerProcess& worker = worker_.get();
  CaseOutcome outcome = run(job, &worker);
  if (const auto stray = worker.broken() ? std::nullopt : worker.find_stray()) {
    outcome = {.result = blank_result(job), .tainted = true};
    outcome.result.verdict = Verdict::kRuleViolation;
    outcome.result.message = fmt::format("it left a process running ({})", in_quotes(*stray));
  }
  outcome.tainted |= worker.broken();
  printed_ = worker.take_output();
  outcome.result.printed = last_words(printed_);
  if (!outcome.tainted) return outcome;
  // A sanitizer may print its report only as its process ends.
  if (job.is<UnderTool>() && outcome.result.verdict != Verdict::kTimeLimit) finish_now();
  end_worker();
  if (!outcome.cannot_share || mirrored_ || can_share(job)) return outcome;
  mirrored_ = true;
  return attempt_now(job);
}

/// Asks a worker that has loaded no submission. A submission could claim that sharing fails, in
/// order to escape the clock check.
bool Supervisor::can_share(CaseJob job) {
  job.mode = MappingOnly();
  const bool failed = run(job, &worker_.get()).cannot_share;
  end_worker();
  return !failed;
}

bool Supervisor::finish() {
  const GpuLock lock = turns_.take(Use::kChecking);
  return finish_now();
}

bool Supervisor::finish_now() {
  if (!worker_.running()) return false;
  const bool ended = worker_.get().finish();
  const Output last = worker_.get().take_output();
  printed_.head += last.head;
  printed_.tail += last.tail;
  return ended;
}

/// The case runs again with no worker at all, and the baseline in the submission's place. If that
/// goes well, the fault was the submission's.
void Supervisor::place_blame(const CaseJob& job, CaseOutcome& outcome) {
  CaseResult& result = outcome.result;
  CaseJob again = job;
  if (!job.is<Timed>() || result.verdict != Verdict::kJudgeError) again.mode = CheckOnly();
  // An answer that is off costs a reference's checker dozens of runs, and the baseline's does not.
  const bool undecided = comparing_timed_out_ && job.problem->checks_in_python();
  const CaseResult control = run(again, nullptr).result;

  if (control.verdict == Verdict::kSkipped) {
    result = control;
  } else if (control.verdict != Verdict::kAccepted) {
    result.verdict = job.spec.is_made_up() ? Verdict::kSkipped : Verdict::kJudgeError;
    result.message = "the case fails without the submission too: " + control.message;
  } else if (result.verdict == Verdict::kSkipped) {
    result.verdict = Verdict::kMemoryLimit;
    result.message = "it holds memory that the judge needs, and has without it: " + result.message;
  } else if (undecided) {
    result.message = fmt::format(
        "the judge could not decide on its answer within the {:g} s allowed; raise --timeout",
        job.timeout_s);
  } else if (result.verdict == Verdict::kJudgeError) {
    result.verdict = Verdict::kRuntimeError;
    result.message =
        "it disturbed the judge's own work, which goes well without it: " + result.message;
  }
}

CaseOutcome Supervisor::in_turn(const CaseJob& job, bool blame) {
  for (bool retried = false;; retried = true) {
    load_in_turn(job);
    const bool alone = needs_room_ || (takes_times(job) && !load_failure_);
    const Use use = needs_room_ ? Use::kWhole : alone ? Use::kTiming : Use::kChecking;
    const Turn turn(turns_.take(use), checker_, &worker_, [this] { return needs_room_; });
    const bool began_crowded = crowded() || (load_failure_ && loaded_crowded_);
    CaseOutcome outcome = attempt_now(job);
    if (outcome.result.timing) turns_.after_timing();
    const bool crowding = may_be_crowding(outcome, alone) && (began_crowded || crowded());
    if (!retried && crowding) {
      claim_room();
      continue;
    }
    // The system may have killed the checker, so only a second death counts against anyone.
    if (!retried && std::exchange(checker_died_, false) && outcome.unclear) continue;
    if (blame && outcome.unclear) place_blame(job, outcome);
    if (crowding && outcome.result.verdict != Verdict::kAccepted)
      outcome.result.message += "\nOther judgings held some of the GPU's memory; try it alone.";
    pause_worker();
    return outcome;
  }
}

CaseOutcome Supervisor::attempt(const CaseJob& job) { return in_turn(job, /*blame=*/false); }

/// A reference's calibration and both sides' first calls take longer than the timing does. Where
/// others share the GPU, those come first, in a turn that keeps nobody waiting.
CaseOutcome Supervisor::judge(const CaseJob& job) {
  load_in_turn(job);
  if (takes_times(job) && job.problem->model && !needs_room_ && crowded()) {
    CaseJob warm_up = job;
    warm_up.mode = CheckOnly();
    warm_up.spec.timed = false;
    CaseOutcome outcome = in_turn(warm_up, /*blame=*/true);
    outcome.result.edge_check = false;
    if (outcome.result.verdict != Verdict::kAccepted) return outcome;
  }
  return in_turn(job, /*blame=*/true);
}

}  // namespace kjudge
