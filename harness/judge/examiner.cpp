#include "judge/examiner.hpp"

#include <fmt/core.h>

#include "device/host_info.hpp"
#include "judge/case_result.hpp"
#include "judge/failure.hpp"
#include "judge/idle_watch.hpp"
#include "judge/timing.hpp"
#include "support/home.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

std::string in_bytes(size_t bytes) { return format_bytes(static_cast<double>(bytes)); }

/// One call per poison. Tiny cases get more, since one draw there may well miss a fault.
int64_t checked_calls(const CaseJob& job, const Signature& signature) {
  constexpr size_t kTinyBytes = 4096;
  constexpr size_t kHugeBytes = size_t{4} << 30;
  int64_t calls = signature.bytes() <= kTinyBytes ? 8 : 3;
  if (signature.bytes() > kHugeBytes) calls = 2;
  if (job.under_tool) calls = 1;
  return std::max(calls, job.least_calls);
}

/// Stops after about a second, so that any number of samples fits the case's time limit.
Timing take_samples(Trial& trial, const CaseJob& job) {
  if (job.role == Role::kFloor) trial.choose_floor();
  Timing timing;
  std::vector<double>& times_us = timing.samples.time_us;
  const Stopwatch clock;
  do {
    times_us.push_back(trial.sample(job.role).time_us);
  } while (std::ssize(times_us) < job.samples && clock.seconds() < 1);
  timing.held = trial.held();
  return timing;
}

void run_trial(Trial& trial, const CaseJob& job, const Signature& signature, CaseResult& result) {
  // The baseline goes first, so that a broken reference shows before the submission is blamed.
  if (!job.under_tool) trial.sample(Role::kBaseline);
  while (trial.submission_calls() < checked_calls(job, signature)) trial.sample(Role::kSubmission);

  const bool has_work = job.spec.timed && signature.inputs.front().elements() > 0;
  if (job.samples > 0) {
    result.timing = take_samples(trial, job);
  } else if (has_work && job.timed) {
    result.timing = time_case(trial, signature, result.seed, job.timeout_s);
    result.warnings = timing_warnings(*result.timing, trial.asynchronous());
  } else if (has_work && !job.under_tool) {
    IdleWatch(trial).conclude();
  } else if (job.spec.timed && job.timed) {
    result.warnings.emplace_back("the inputs are empty, so there is nothing to time");
  }
  result.errors = trial.errors();
}

}  // namespace

Examiner::Examiner(const std::string& device)
    : device_(open_device(device)),
      // The rest is for the allocator's rounding, kernel code, and what a submission allocates.
      usable_bytes_(device_->free_bytes() / 100 * 95) {}

Environment Examiner::environment() const {
  Environment environment = device_->environment();
  const Environment host = host_environment();
  environment.host_cpu = host.host_cpu;
  environment.system = host.system;
  return environment;
}

StageSizes Examiner::plan_memory(const Problem& problem, Contestants& contestants,
                                 CaseResult& result) const {
  const Signature& signature = problem.signature();
  const CallFrame frame(signature, problem.params(), {}, device_->stream());
  StageSizes sizes;
  const auto skip_if_too_large = [&] {
    const size_t needed = Stage::bytes_needed(signature, sizes);
    if (needed <= usable_bytes_) return;
    result.needed_bytes = static_cast<int64_t>(needed);
    throw Failure(Verdict::kSkipped,
                  fmt::format("the case needs {} ({} bytes), and the device has {} to spare",
                              in_bytes(needed), needed, in_bytes(usable_bytes_)));
  };
  skip_if_too_large();  // first without asking any module about sizes that it may overflow on
  contestants.baseline_workspace_bytes = contestants.baseline.workspace_bytes(frame);
  sizes.judge_workspace = std::max(contestants.baseline_workspace_bytes, problem.workspace_bytes());
  skip_if_too_large();

  const size_t room = usable_bytes_ - Stage::bytes_needed(signature, sizes);
  sizes.submission_workspace = contestants.submission.workspace_bytes(frame);
  if (sizes.submission_workspace <= room) return sizes;
  if (!submission_) skip_if_too_large();
  throw Failure(Verdict::kMemoryLimit,
                fmt::format("it asks for a workspace of {}, and the device has {} to spare",
                            in_bytes(sizes.submission_workspace), in_bytes(room)));
}

void Examiner::examine(const CaseJob& job, const std::function<void(size_t)>& reserve,
                       CaseOutcome& outcome) {
  const Problem problem(*device_, find_task(job.task), job.spec);
  const Module baseline(builtin_module(device_->environment().device, job.task, "baseline"));
  Contestants contestants{submission_ ? *submission_ : baseline, baseline, 0};
  StageSizes sizes = plan_memory(problem, contestants, outcome.result);
  sizes.guarded = !job.under_tool;
  if (reserve && !device_->asynchronous()) reserve(Stage::bytes_needed(problem.signature(), sizes));

  Stage stage(*device_, problem.signature(), sizes);
  Trial trial(*device_, problem, stage, contestants, outcome.result.seed, !job.under_tool);
  try {
    run_trial(trial, job, problem.signature(), outcome.result);
  } catch (...) {
    outcome.calls = trial.submission_calls();
    throw;
  }
}

CaseOutcome Examiner::judge(const CaseJob& job, const std::function<void(size_t)>& reserve) {
  CaseOutcome outcome{blank_result(job)};
  CaseResult& result = outcome.result;
  const auto end = [&](Verdict verdict, const std::string& message, bool unclear) {
    result.verdict = verdict;
    result.message = message;
    outcome.unclear = unclear;
    // What breaks a rule may have damaged the worker too, or left work running in it.
    outcome.tainted = unclear || verdict == Verdict::kRuleViolation;
  };
  try {
    examine(job, reserve, outcome);
    result.verdict = Verdict::kAccepted;
  } catch (const Failure& failure) {
    end(failure.verdict, failure.what(), failure.verdict == Verdict::kJudgeError);
    if (failure.verdict == Verdict::kWrongAnswer) result.mismatch = failure.mismatch;
  } catch (const LaunchError& error) {
    end(Verdict::kRuntimeError,
        fmt::format("a launch or another CUDA call failed: {}", error.what()), false);
  } catch (const DeviceFault& error) {
    end(Verdict::kRuntimeError, fmt::format("the GPU reported: {}", error.what()), true);
  } catch (const OutOfMemory& error) {
    end(submission_ ? Verdict::kMemoryLimit : Verdict::kSkipped,
        fmt::format("the device has no memory left for the case: {}", error.what()), true);
  } catch (const std::exception& error) {
    end(Verdict::kJudgeError, error.what(), true);
  }
  return outcome;
}

}  // namespace kjudge
