#include "judge/judge_submission.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "judge/conclusion.hpp"
#include "judge/explain.hpp"
#include "judge/sanitize.hpp"

namespace kjudge {
namespace {

/// Each broken worker costs a restart, and a few say all that an author needs.
constexpr int kMostBrokenWorkers = 3;

/// To refuse an answer, a deep network's checker makes dozens of runs. Once refusals have taken
/// this share of one case's time limit, more of them are not worth the wait.
constexpr double kMostRefusingShare = 1.0 / 3;

/// A wrong answer comes back on the same call with no timing around it. Other failures may not.
CaseJob replay_job(CaseJob job, const CaseOutcome& outcome) {
  if (outcome.result.verdict == Verdict::kWrongAnswer) {
    job.mode = CheckOnly();
    job.least_calls = outcome.calls;
  }
  return job;
}

/// After all the timing, which the search would disturb.
void find_own_kernel(const SubmissionJob& job, Supervisor& supervisor, Result& result) {
  for (size_t i = result.cases.size(); i-- > 0;) {
    if (result.cases[i].verdict != Verdict::kAccepted || element_count(result.cases[i].shape) == 0)
      continue;
    CaseJob search = job.cases[i];
    search.spec.timed = false;
    search.least_calls = 0;
    search.mode = OwnKernelSearch();
    result.own_kernel = supervisor.attempt(search).own_kernel;
    return;
  }
}

/// After all the timing, since tracing slows every later launch. It changes no verdict, since a
/// failure here may be the tracer's.
void list_kernels(const SubmissionJob& job, Supervisor& supervisor, Result& result) {
  if (std::ranges::any_of(result.cases, is_failure, &CaseResult::verdict)) return;
  for (size_t i = 0; i < result.cases.size(); ++i) {
    std::optional<Timing>& timing = result.cases[i].timing;
    if (!timing) continue;
    CaseJob tracing = job.cases[i];
    tracing.mode = Tracing();
    job.progress(fmt::format("the kernels of {}", tracing.spec.id));
    const CaseResult traced = supervisor.attempt(tracing).result;
    const KernelTrace failed{.missing = "a traced call failed: " + traced.message};
    const KernelTrace trace = traced.timing.value_or(Timing()).kernel_trace.value_or(failed);
    timing->kernel_trace = trace;
    if (!trace.missing.empty()) return;
  }
}

bool ends_the_judging(const CaseJob& job, Verdict verdict) {
  // Without a contract, the fault is in the one reference that every case runs.
  if (verdict == Verdict::kJudgeError) return !job.problem->contract;
  return verdict == Verdict::kTimeLimit || verdict == Verdict::kCompileError;
}

/// False if the submission could not even be loaded. `probes` gets those of each accepted case.
bool judge_cases(const SubmissionJob& job, Result& result, std::vector<Probes>& probes) {
  Supervisor supervisor = job.supervise({});
  supervisor.expect(job.cases);
  std::vector<CaseJob> replays;
  int broken_workers = 0;
  double refusing_s = 0;
  for (const CaseJob& one : job.cases) {
    job.progress(
        fmt::format("{} ({} of {})", one.spec.id, result.cases.size() + 1, job.cases.size()));
    CaseOutcome outcome = supervisor.judge(one);
    const Verdict verdict = outcome.result.verdict;
    if ((verdict == Verdict::kCompileError || supervisor.load_failure()) && result.cases.empty()) {
      result.verdict = verdict;
      result.message = outcome.result.message;
      if (verdict != Verdict::kCompileError && !outcome.result.printed.empty())
        result.message += "\n" + outcome.result.printed;
      return false;
    }
    if (verdict == Verdict::kAccepted && outcome.probes) probes.push_back(*outcome.probes);
    replays.push_back(replay_job(one, outcome));
    if (is_failure(verdict)) outcome.result.replay = job.replay(replays.back(), Replay::kAlone);
    result.cases.push_back(std::move(outcome.result));
    result.not_run.erase(result.not_run.begin());
    if (!is_failure(verdict)) continue;

    broken_workers += outcome.tainted ? 1 : 0;
    refusing_s += one.problem->checks_in_python() ? outcome.compared_s : 0;
    if (job.fail_fast || ends_the_judging(one, verdict) || supervisor.load_failure() ||
        broken_workers == kMostBrokenWorkers || refusing_s > kMostRefusingShare * one.timeout_s) {
      break;
    }
  }
  if (job.find_own_kernel) find_own_kernel(job, supervisor, result);
  if (job.list_kernels) list_kernels(job, supervisor, result);
  explain_failures(job, supervisor, replays, result);
  return true;
}

/// The edge checks, or if there are none, whatever cases there are.
bool is_for_sanitizer(const Result& result, const CaseResult& one, std::string_view tool) {
  /// racecheck takes seconds for each million elements, and finds a race in the first block.
  constexpr int64_t kMostRacecheckElements = 1 << 21;
  if (one.verdict == Verdict::kSkipped || one.verdict == Verdict::kTimeLimit) return false;
  if (result.cases.size() == 1) return true;
  // A reference's variants may all be skipped, as when its inputs are integers.
  return (one.edge_check == result.edge_checks || one.distribution == kDeclared) &&
         (tool != "racecheck" || element_count(one.shape) <= kMostRacecheckElements);
}

void run_sanitizers(const SubmissionJob& job, const fs::path& sanitizer, Result& result) {
  for (const std::string_view tool : kSanitizerTools) {
    std::vector<CaseJob> jobs;
    std::vector<CaseResult*> cases;
    for (size_t i = 0; i < result.cases.size(); ++i) {
      if (!is_for_sanitizer(result, result.cases[i], tool)) continue;
      jobs.push_back(job.cases[i]);
      cases.push_back(&result.cases[i]);
    }
    if (jobs.empty()) continue;
    Supervisor supervisor = job.supervise(sanitizer_command(sanitizer, tool));
    const auto finding = sanitize(supervisor, tool, jobs, [&](const CaseJob& one) {
      job.progress(fmt::format("{} under {}", one.spec.id, tool));
    });
    result.sanitizers.emplace_back(tool);
    if (!finding) continue;
    CaseResult& one = *cases[finding->job];
    one.message += (one.message.empty() ? "" : "\n") + finding->message;
    one.verdict = std::max(one.verdict, finding->verdict);
    one.timing.reset();
    one.replay = job.replay(jobs[finding->job], Replay::kSanitized);
    return;
  }
}

}  // namespace

void judge_submission(const SubmissionJob& job, Result& result) {
  std::vector<Probes> probes;
  const auto finish = [&] {
    conclude(result);
    weigh_probes(probes, result);
  };
  try {
    if (!judge_cases(job, result, probes)) return;
    if (job.sanitizer) run_sanitizers(job, *job.sanitizer, result);
  } catch (...) {
    if (job.sanitizer) result.not_run.emplace_back("compute-sanitizer");
    finish();
    throw;
  }
  finish();
}

}  // namespace kjudge
