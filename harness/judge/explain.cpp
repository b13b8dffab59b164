#include "judge/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "judge/shrink.hpp"

namespace kjudge {
namespace {

constexpr double kShrinkBudgetS = 2;

/// True if it found a smaller shape, which fails in a fresh worker too.
bool shrink(const SubmissionJob& job, Supervisor& supervisor, CaseJob wrong, CaseResult& result) {
  const std::optional<Task>& contract = wrong.problem->contract;
  if (!contract) return false;
  job.progress("looking for a smaller failing shape");
  wrong.timeout_s = std::min(wrong.timeout_s, 2 * kShrinkBudgetS);
  int64_t calls = 0;
  const auto fails = [&](const Case& spec) {
    CaseJob smaller = wrong;
    smaller.spec = spec;
    smaller.spec.timed = false;
    const CaseOutcome outcome = supervisor.attempt(smaller);
    calls = outcome.calls;
    return outcome.result.verdict == Verdict::kWrongAnswer;
  };
  const Stopwatch clock;
  const Shape shape = shrink_shape(*contract, wrong.spec, [&](const Case& spec) {
    return clock.seconds() < kShrinkBudgetS && fails(spec);
  });
  const bool smaller = shape != wrong.spec.shape;
  if (smaller) {
    // A submission that keeps state may have failed only because of all that went before.
    wrong.spec.shape = shape;
    supervisor.start_afresh();
    if (!fails(wrong.spec)) return false;
    wrong.least_calls = calls;
    result.replay = job.replay(wrong, Replay::kAlone);
  }
  if (result.mismatch) result.mismatch->smallest_shape = shape;
  return smaller;
}

/// A kernel that reads every tensor as float32 fails in ways that do not point at the dtype.
void blame_dtype(Supervisor& supervisor, CaseJob job, CaseResult& failed) {
  const std::optional<Task>& contract = job.problem->contract;
  if (!contract || job.spec.dtype == default_dtype(*contract)) return;
  const kj_dtype given = std::exchange(job.spec.dtype, default_dtype(*contract));
  job.mode = CheckOnly();
  if (supervisor.attempt(job).result.verdict != Verdict::kAccepted) return;
  failed.message += fmt::format(
      "\nThis case is {0}, and the same case is accepted in {1}. See that the kernel takes {0}, or "
      "judge it without --dtype.",
      dtype_name(given), dtype_name(job.spec.dtype));
}

/// The same for a kj_solve and a reference that --dtype has cast.
void blame_cast(Supervisor& supervisor, CaseJob job, CaseResult& failed) {
  ProblemSpec as_written = *job.problem;
  if (!as_written.model || as_written.model->dtype.empty()) return;
  const std::string cast = std::exchange(as_written.model->dtype, {});
  job.problem = std::make_shared<const ProblemSpec>(std::move(as_written));
  job.mode = CheckOnly();
  if (supervisor.attempt(job).result.verdict != Verdict::kAccepted) return;
  failed.message += fmt::format(
      "\nThis case is cast to {0}, and is accepted in the reference's own dtypes. See that the "
      "kernel takes {0}, or judge it without --dtype.",
      cast);
}

}  // namespace

void explain_failures(const SubmissionJob& job, Supervisor& supervisor,
                      const std::vector<CaseJob>& replays, Result& result) {
  const auto position = [&](auto found) {
    return static_cast<size_t>(found - result.cases.begin());
  };
  const size_t gravest = position(std::ranges::max_element(result.cases, {}, &CaseResult::verdict));
  const size_t wrong =
      position(std::ranges::find(result.cases, Verdict::kWrongAnswer, &CaseResult::verdict));
  const bool shrunk =
      wrong < result.cases.size() && shrink(job, supervisor, replays[wrong], result.cases[wrong]);

  CaseResult& failed = result.cases[gravest];
  if (failed.verdict < Verdict::kRuntimeError || failed.verdict > Verdict::kRuleViolation) return;
  blame_dtype(supervisor, replays[gravest], failed);
  const bool compiled = !result.submission.compiler.empty();
  if (compiled && replays[gravest].problem->for_kj_solve)
    blame_cast(supervisor, replays[gravest], failed);
  // The first case has already run alone, and so has a shrunk one.
  if (gravest == 0 || (shrunk && wrong == gravest)) return;
  supervisor.start_afresh();
  if (is_failure(supervisor.attempt(replays[gravest]).result.verdict)) return;
  failed.message +=
      "\nIt did not fail when run alone, so look for a race or for state kept from earlier cases.";
  failed.replay = job.replay(job.cases[gravest], Replay::kWithEarlierCases);
}

}  // namespace kjudge
