#include "judge/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "record/statistics.hpp"

namespace kjudge {

void conclude(Result& result) {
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
    return;
  }
  result.verdict = Verdict::kAccepted;
  std::vector<Ratio> speedups;
  for (const CaseResult& one : result.cases) {
    if (one.timing) speedups.push_back({one.timing->speedup, one.timing->speedup_ci});
  }
  if (speedups.empty()) return;
  const Ratio mean = geometric_mean(speedups);
  result.speedup = mean.value;
  result.speedup_ci = mean.interval;
}

}  // namespace kjudge
