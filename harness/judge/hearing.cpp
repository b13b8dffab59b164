#include "judge/hearing.hpp"

#include <fmt/core.h>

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

void shrink(const Hearing& hearing, Referee& referee, CaseJob job, CaseResult& result) {
  hearing.progress("looking for a smaller failing shape");
  job.timeout_s = std::min(job.timeout_s, 2 * kShrinkBudgetS);
  int64_t calls = 0;
  const auto fails = [&](const Case& spec) {
    CaseJob smaller = job;
    smaller.spec = spec;
    smaller.spec.timed = false;
    const CaseOutcome outcome = referee.attempt(smaller);
    calls = outcome.calls;
    return outcome.result.verdict == Verdict::kWrongAnswer;
  };
  const Stopwatch clock;
  const Shape shape = shrink_shape(find_task(job.task), job.spec, [&](const Case& spec) {
    return clock.seconds() < kShrinkBudgetS && fails(spec);
  });
  if (shape != job.spec.shape) {
    // A submission that keeps state may have failed only because of all that went before.
    job.spec.shape = shape;
    referee.start_afresh();
    if (!fails(job.spec)) return;
    job.least_calls = calls;
    result.replay = hearing.replay(job, false);
  }
  if (result.mismatch) result.mismatch->smallest_shape = shape;
}

/// False if the submission could not even be loaded.
bool judge_cases(const Hearing& hearing, std::unique_ptr<Worker> fresh, Result& result) {
  Referee referee(hearing.setup, hearing.module, std::move(fresh));
  std::optional<std::pair<size_t, CaseJob>> first_wrong;
  int broken_workers = 0;
  for (const CaseJob& job : hearing.jobs) {
    hearing.progress(
        fmt::format("{} ({} of {})", job.spec.id, result.cases.size() + 1, hearing.jobs.size()));
    CaseOutcome outcome = referee.judge(job);
    const Verdict verdict = outcome.result.verdict;
    if (verdict == Verdict::kCompileError && result.cases.empty()) {
      result.verdict = verdict;
      result.message = outcome.result.message;
      return false;
    }
    if (is_failure(verdict))
      outcome.result.replay = hearing.replay(replay_job(job, outcome), false);
    if (outcome.result.mismatch && !first_wrong) {
      first_wrong.emplace(result.cases.size(), replay_job(job, outcome));
    }
    result.cases.push_back(std::move(outcome.result));
    result.not_run.erase(result.not_run.begin());
    if (!is_failure(verdict)) continue;
    broken_workers += outcome.tainted ? 1 : 0;
    if (hearing.fail_fast || verdict == Verdict::kTimeLimit || referee.load_failure() ||
        broken_workers == kMostBrokenWorkers) {
      break;
    }
  }
  if (first_wrong) shrink(hearing, referee, first_wrong->second, result.cases[first_wrong->first]);
  return true;
}

/// The edge checks, or if there are none, whatever cases there are.
void run_sanitizers(const Hearing& hearing, const fs::path& sanitizer, Result& result) {
  std::vector<CaseJob> jobs;
  std::vector<CaseResult*> cases;
  for (size_t i = 0; i < result.cases.size(); ++i) {
    CaseResult& one = result.cases[i];
    const bool hopeless = one.verdict == Verdict::kSkipped || one.verdict == Verdict::kTimeLimit;
    if (hopeless || one.edge_check != result.edge_checks) continue;
    jobs.push_back(hearing.jobs[i]);
    cases.push_back(&one);
  }
  if (jobs.empty()) return;
  for (const std::string_view tool : kSanitizerTools) {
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
    one.replay = hearing.replay(jobs[finding->job], true);
    return;
  }
}

}  // namespace

void hear(const Hearing& hearing, std::unique_ptr<Worker> fresh, Result& result) {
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
