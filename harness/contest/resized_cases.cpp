#include "contest/resized_cases.hpp"

#include <algorithm>
#include <utility>

#include "judge/conclusion.hpp"
#include "record/mean_speedup.hpp"

namespace kjudge {
namespace {

/// The timed case stands for the size, and the edge checks that pass are left out: each would only
/// repeat the declared size's.
CaseResult case_for(Result part) {
  const auto gravest = std::ranges::max_element(part.cases, {}, &CaseResult::verdict);
  const bool accepted = part.verdict == Verdict::kAccepted;
  if (gravest != part.cases.end() && is_failure(gravest->verdict)) {
    gravest->message = std::move(part.message);  // which names the variant
    return std::move(*gravest);
  }
  const auto timed = std::ranges::find(part.cases, false, &CaseResult::edge_check);
  if (accepted && timed != part.cases.end()) return std::move(*timed);
  return {.verdict = accepted ? Verdict::kSkipped : part.verdict, .message = part.message};
}

}  // namespace

void judge_resized(const ContestProblem& problem,
                   const std::function<Result(const ProblemPtr&)>& judge, Result& result) {
  const bool ranked = !is_weak(result);
  for (const ResizedReference& resized : problem.resized) {
    if (resized.hidden) {
      if (!result.hidden_cases) result.hidden_cases.emplace();
      result.hidden_cases->push_back(resized.id);
    }
    if (result.verdict != Verdict::kAccepted) {
      result.not_run.push_back(resized.id);
      continue;
    }
    CaseResult& one = result.cases.emplace_back(case_for(judge(resized.problem)));
    one.id = resized.id;
    one.replay.clear();  // no command names the changed reference
    if (resized.hidden) one.hidden = true;
    if (!ranked && !is_failure(one.verdict)) continue;
    set_speedup(result, std::nullopt);
    conclude(result);
  }
}

}  // namespace kjudge
