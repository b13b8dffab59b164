#include "report/compare/conclusion.hpp"

namespace kjudge {

Conclusion conclusion_of(const Changes& changes) {
  if (changes.regressed) return {"regressed", "Regressed", Ink::kBad};
  bool doubtful = false;
  for (const TaskChange& task : changes.tasks) {
    if (is_failure(task.new_verdict.value_or(Verdict::kAccepted)))
      return {"not_accepted", "Not accepted, as before", Ink::kCaution};
    // A slowdown that only the movement of the baseline or the floor excuses.
    for (const CaseChange& one : task.cases) {
      if (!one.change.time_ratio) continue;
      TimeRatio alone = *one.change.time_ratio;
      alone.baseline = alone.floor = 0;
      const double alpha = kAlpha / static_cast<double>(changes.decisions);
      doubtful = doubtful || decide(alone, changes.threshold, alpha) == Outcome::kSlower;
    }
  }
  if (doubtful) return {"cannot_tell", "Cannot tell", Ink::kCaution};
  return {"no_regression", "No regression", Ink::kGood};
}

}  // namespace kjudge
