#include "judge/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "record/mean_speedup.hpp"
#include "support/text.hpp"

namespace kjudge {

namespace {

/// A crash or a wrong shape on the platform's own inputs fails there too.
std::optional<bool> platform_passes(const Result& result) {
  std::optional<bool> passes;
  for (const CaseResult& one : result.cases) {
    const bool unanswered = one.distribution == kDeclared && is_failure(one.verdict) &&
                            one.verdict != Verdict::kRuleViolation &&
                            one.verdict != Verdict::kJudgeError;
    const bool ours_alone = one.verdict == Verdict::kWrongAnswer && one.platform_passes;
    if (unanswered && !ours_alone) return false;
    if (one.platform_passes) passes = passes.value_or(true) && *one.platform_passes;
  }
  return passes;
}

}  // namespace

void conclude(Result& result) {
  if (result.platform) result.platform->passes = platform_passes(result);
  for (const CaseResult& one : result.cases) {
    if (one.allclose && !one.edge_check)
      result.allclose = result.allclose.value_or(true) && *one.allclose;
  }
  const auto gravest = std::ranges::max_element(result.cases, {}, &CaseResult::verdict);
  if (gravest != result.cases.end() && is_failure(gravest->verdict)) {
    result.verdict = gravest->verdict;
    result.message = fmt::format("{}: {}", gravest->id, gravest->message);
    return;
  }
  if (!result.not_run.empty() ||
      std::ranges::count(result.cases, Verdict::kAccepted, &CaseResult::verdict) == 0) {
    result.verdict = Verdict::kSkipped;
    result.message = result.not_run.empty() ? "every case was skipped"
                                            : "the run was cut short before every case was judged";
    if (result.not_run.empty() && !result.cases.empty())
      result.message += ": " + result.cases.front().message;
    return;
  }
  result.verdict = Verdict::kAccepted;
  result.message.clear();
  set_speedup(result, mean_speedup(result));
}

void weigh_probes(const std::vector<Probes>& cases, Result& result) {
  if (result.verdict != Verdict::kAccepted || cases.empty()) return;
  std::vector<std::string> right;
  std::vector<std::string> wrong;
  for (const std::string& probe : cases.front().passing) {
    const auto always = [&](std::vector<std::string> Probes::*list) {
      return std::ranges::all_of(
          cases, [&](const Probes& one) { return std::ranges::count(one.*list, probe) > 0; });
    };
    if (always(&Probes::passing))
      (always(&Probes::trivially_right) ? right : wrong).push_back(probe);
  }
  if (right.empty() && wrong.empty()) return;
  set_speedup(result, std::nullopt);
  if (wrong.empty()) {
    result.weak = true;
    result.message = fmt::format(
        "the problem is weak: the right answer is {} in every case, so no speedup is ranked",
        join(right, ", or "));
    return;
  }
  result.verdict = Verdict::kJudgeError;
  result.message = fmt::format(
      "the judge cannot tell right from wrong here: on every case that was judged, it would also "
      "accept {}. Judge the cases that were left out or skipped, if there are any; else give the "
      "reference better-conditioned inputs, or a check_outputs",
      join(wrong, ", and "));
}

}  // namespace kjudge
