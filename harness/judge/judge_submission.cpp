#include "judge/judge_submission.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "judge/conclusion.hpp"
#include "judge/sanitize.hpp"
#include "judge/shrink.hpp"

namespace kjudge {
namespace {

/// Each broken worker costs a restart, and a few say all that an author needs.
constexpr int kMostBrokenWorkers = 3;
constexpr double kShrinkBudgetS = 2;

/// A wrong answer comes back on the same call with no timing around it. Other failures may not.
CaseJob replay_job(CaseJob job, const CaseOutcome& outcome) {
  if (outcome.result.mismatch) {
    job.timed = false;
    job.least_calls = outcome.calls;
  }
  return job;
}

/// True if it found a smaller shape, which fails in a fresh worker too.
bool shrink(const SubmissionJob& hearing, Supervisor& supervisor, CaseJob job, CaseResult& result) {
  hearing.progress("looking for a smaller failing shape");
  job.timeout_s = std::min(job.timeout_s, 2 * kShrinkBudgetS);
  int64_t calls = 0;
  const auto fails = [&](const Case& spec) {
    CaseJob smaller = job;
    smaller.spec = spec;
    smaller.spec.timed = false;
    const CaseOutcome outcome = supervisor.attempt(smaller);
    calls = outcome.calls;
    return outcome.result.verdict == Verdict::kWrongAnswer;
  };
  const Stopwatch clock;
  const Shape shape = shrink_shape(find_task(job.task), job.spec, [&](const Case& spec) {
    return clock.seconds() < kShrinkBudgetS && fails(spec);
  });
  const bool smaller = shape != job.spec.shape;
  if (smaller) {
    // A submission that keeps state may have failed only because of all that went before.
    job.spec.shape = shape;
    supervisor.start_afresh();
    if (!fails(job.spec)) return false;
    job.least_calls = calls;
    result.replay = hearing.replay(job, Replay::kAlone);
  }
  if (result.mismatch) result.mismatch->smallest_shape = shape;
  return smaller;
}

/// Shrinks the first wrong answer, and makes sure that the gravest failure's replay repeats it.
void explain(const SubmissionJob& hearing, Supervisor& supervisor,
             const std::vector<CaseJob>& replays, Result& result) {
  const auto position = [&](auto found) {
    return static_cast<size_t>(found - result.cases.begin());
  };
  const size_t gravest = position(std::ranges::max_element(result.cases, {}, &CaseResult::verdict));
  const size_t wrong =
      position(std::ranges::find(result.cases, Verdict::kWrongAnswer, &CaseResult::verdict));
  if (wrong < result.cases.size() && !replays[wrong].reference &&
      shrink(hearing, supervisor, replays[wrong], result.cases[wrong]) && wrong == gravest) {
    return;
  }
  // The first case has already run alone.
  CaseResult& failed = result.cases[gravest];
  if (gravest == 0 || failed.verdict < Verdict::kRuntimeError ||
      failed.verdict > Verdict::kRuleViolation)
    return;
  supervisor.start_afresh();
  if (is_failure(supervisor.attempt(replays[gravest]).result.verdict)) return;
  failed.message +=
      "\nIt did not fail when run alone, so look for a race or for state kept from earlier cases.";
  failed.replay = hearing.replay(hearing.jobs[gravest], Replay::kWithEarlierCases);
}

/// After all the timing, which the search would disturb.
void find_own_kernel(const SubmissionJob& hearing, Supervisor& supervisor, Result& result) {
  for (size_t i = result.cases.size(); i-- > 0;) {
    if (result.cases[i].verdict != Verdict::kAccepted || element_count(result.cases[i].shape) == 0)
      continue;
    CaseJob job = hearing.jobs[i];
    job.spec.timed = false;
    job.least_calls = 0;
    job.find_own_kernel = true;
    result.own_kernel = supervisor.attempt(job).own_kernel;
    return;
  }
}

/// False if the submission could not even be loaded.
bool judge_cases(const SubmissionJob& hearing, std::unique_ptr<WorkerProcess> fresh,
                 Result& result) {
  Supervisor supervisor(hearing.setup, hearing.module, std::move(fresh));
  std::vector<CaseJob> replays;
  int broken_workers = 0;
  for (const CaseJob& job : hearing.jobs) {
    hearing.progress(
        fmt::format("{} ({} of {})", job.spec.id, result.cases.size() + 1, hearing.jobs.size()));
    CaseOutcome outcome = supervisor.judge(job);
    if (outcome.result.timing && hearing.after_timing) hearing.after_timing();
    const Verdict verdict = outcome.result.verdict;
    if ((verdict == Verdict::kCompileError || supervisor.load_failure()) && result.cases.empty()) {
      result.verdict = verdict;
      result.message = outcome.result.message;
      if (verdict != Verdict::kCompileError && !outcome.result.printed.empty())
        result.message += "\n" + outcome.result.printed;
      return false;
    }
    replays.push_back(replay_job(job, outcome));
    if (is_failure(verdict)) outcome.result.replay = hearing.replay(replays.back(), Replay::kAlone);
    result.cases.push_back(std::move(outcome.result));
    result.not_run.erase(result.not_run.begin());
    if (!is_failure(verdict)) continue;
    broken_workers += outcome.tainted ? 1 : 0;
    if (hearing.fail_fast || verdict == Verdict::kTimeLimit || verdict == Verdict::kCompileError ||
        supervisor.load_failure() || broken_workers == kMostBrokenWorkers) {
      break;
    }
  }
  if (hearing.find_own_kernel) find_own_kernel(hearing, supervisor, result);
  explain(hearing, supervisor, replays, result);
  return true;
}

/// The edge checks, or if there are none, whatever cases there are.
bool is_for_sanitizer(const Result& result, const CaseResult& one, std::string_view tool) {
  /// racecheck takes seconds for each million elements, and finds a race in the first block.
  constexpr int64_t kMostRacecheckElements = 1 << 21;
  if (one.verdict == Verdict::kSkipped || one.verdict == Verdict::kTimeLimit) return false;
  if (result.cases.size() == 1) return true;
  return one.edge_check == result.edge_checks &&
         (tool != "racecheck" || element_count(one.shape) <= kMostRacecheckElements);
}

void run_sanitizers(const SubmissionJob& hearing, const fs::path& sanitizer, Result& result) {
  for (const std::string_view tool : kSanitizerTools) {
    std::vector<CaseJob> jobs;
    std::vector<CaseResult*> cases;
    for (size_t i = 0; i < result.cases.size(); ++i) {
      if (!is_for_sanitizer(result, result.cases[i], tool)) continue;
      jobs.push_back(hearing.jobs[i]);
      cases.push_back(&result.cases[i]);
    }
    if (jobs.empty()) continue;
    const auto finding =
        sanitize(sanitizer, tool, hearing.setup, hearing.module, jobs, [&](const CaseJob& job) {
          hearing.progress(fmt::format("{} under {}", job.spec.id, tool));
        });
    result.sanitizers.emplace_back(tool);
    if (!finding) continue;
    CaseResult& one = *cases[finding->job];
    one.message += (one.message.empty() ? "" : "\n") + finding->message;
    one.verdict = std::max(one.verdict, finding->verdict);
    one.timing.reset();
    one.replay = hearing.replay(jobs[finding->job], Replay::kSanitized);
    return;
  }
}

}  // namespace

void judge_submission(const SubmissionJob& hearing, std::unique_ptr<WorkerProcess> fresh,
                      Result& result) {
  for (const CaseJob& job : hearing.jobs) result.not_run.push_back(job.spec.id);
  try {
    if (!judge_cases(hearing, std::move(fresh), result)) return;
    if (hearing.sanitizer) run_sanitizers(hearing, *hearing.sanitizer, result);
  } catch (...) {
    if (hearing.sanitizer) result.not_run.emplace_back("compute-sanitizer");
    conclude(result);
    throw;
  }
  conclude(result);
}

}  // namespace kjudge
