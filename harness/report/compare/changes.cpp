#include "report/compare/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/compare/pairing.hpp"
#include "report/describe.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// The cost of the two events differs between processes, which matters to the shortest kernels.
constexpr double kEventDriftUs = 0.1;

/// The outcome that the verdicts of a case or a result give. After kSame, the times decide.
Outcome outcome_of(std::optional<Verdict> older, std::optional<Verdict> newer) {
  const bool failed = older && is_failure(*older);
  if (newer && is_failure(*newer)) return failed ? Outcome::kStillFailing : Outcome::kNewlyFailing;
  const bool was_judged = older && *older != Verdict::kSkipped;
  if (newer != Verdict::kAccepted) return was_judged ? Outcome::kVanished : Outcome::kSame;
  if (failed) return Outcome::kFixed;
  return was_judged ? Outcome::kSame : Outcome::kAdded;
}

class Comparer {
 public:
  Comparer(Changes& changes, const Allowance& drift) : changes_(changes), drift_(drift) {}

  void add_task(const Pair<Result>& pair) {
    const Result absent;
    const Result& older = pair.older != nullptr ? *pair.older : absent;
    const Result& newer = pair.newer != nullptr ? *pair.newer : absent;
    TaskChange& task = changes_.tasks.emplace_back();
    task.task = pair.older != nullptr ? older.task : newer.task;
    task.old_submission = older.submission.name;
    task.new_submission = newer.submission.name;
    if (pair.older != nullptr) task.old_verdict = older.verdict;
    if (pair.newer != nullptr) task.new_verdict = newer.verdict;
    task.change.outcome = outcome_of(task.old_verdict, task.new_verdict);
    task.message = task.change.outcome == Outcome::kFixed ? older.message : newer.message;
    task.weak = is_weak(older) || is_weak(newer);
    if (task.weak) {
      const Result& weak = is_weak(newer) ? newer : older;
      changes_.warnings.push_back(fmt::format("{}: {}", task.task, weak_note(weak)));
    }
    // The task's own outcome says all if it was removed, or failed before any case ran.
    if (newer.cases.empty() && newer.verdict != Verdict::kAccepted) {
      const bool passed_any =
          std::ranges::count(older.cases, Verdict::kAccepted, &CaseResult::verdict) > 0;
      if (passed_any && is_failure(newer.verdict) && pair.newer != nullptr)
        task.change.outcome = Outcome::kNewlyFailing;
      return;
    }

    std::vector<TimeRatio> ratios;
    for (const Pair<CaseResult>& cases : pair_cases(older, newer)) {
      CaseChange one = change_of(cases, older, newer);
      const Outcome outcome = one.change.outcome;
      const bool timed = one.old_us || one.new_us;
      if (!timed && outcome == Outcome::kSame) {
        task.passed_checks += one.new_verdict == Verdict::kAccepted ? 1 : 0;
      } else if (timed || outcome != Outcome::kAdded) {
        if (one.change.time_ratio) ratios.push_back(*one.change.time_ratio);
        task.cases.push_back(std::move(one));
      }
    }
    if (task.change.outcome != Outcome::kSame) return;
    task.change.time_ratio = mean_ratio(ratios);
    all_ratios_.insert(all_ratios_.end(), ratios.begin(), ratios.end());
    if (ratios.empty() && !task.cases.empty()) task.change.outcome = Outcome::kInconclusive;
  }

  /// Bonferroni's rule: all decisions together have one chance in 20 of a false alarm.
  void decide_all() {
    changes_.overall = {Outcome::kInconclusive, mean_ratio(all_ratios_)};
    std::vector<Change*> all{&changes_.overall};
    int64_t timed_tasks = 0;
    for (TaskChange& task : changes_.tasks) {
      all.push_back(&task.change);
      int64_t timed_cases = 0;
      for (CaseChange& one : task.cases) {
        all.push_back(&one.change);
        timed_cases += one.change.time_ratio ? 1 : 0;
      }
      timed_tasks += task.change.time_ratio ? 1 : 0;
      // A mean of one is no further decision.
      changes_.decisions += timed_cases + (task.change.time_ratio && timed_cases > 1 ? 1 : 0);
    }
    changes_.decisions += timed_tasks > 1 ? 1 : 0;
    for (Change* change : all) {
      if (const std::optional<TimeRatio>& time_ratio = change->time_ratio) {
        const auto [low, high] = time_ratio->interval(kAlpha);
        change->ratio = std::exp(time_ratio->measured.value);
        change->ratio_ci = {std::exp(low), std::exp(high)};
        change->outcome = decide(*time_ratio, changes_.threshold,
                                 kAlpha / static_cast<double>(changes_.decisions));
      }
      changes_.regressed = changes_.regressed || is_regression(change->outcome);
    }
  }

 private:
  CaseChange change_of(const Pair<CaseResult>& pair, const Result& old_result,
                       const Result& new_result) {
    const auto [older, newer] = pair;
    CaseChange one{.id = (newer != nullptr ? newer : older)->id};
    if (older != nullptr) {
      one.old_verdict = older->verdict;
      if (older->timing) one.old_us = older->timing->time_us;
    }
    if (newer != nullptr) {
      one.new_verdict = newer->verdict;
      one.message = newer->message;
      if (newer->timing) one.new_us = newer->timing->time_us;
    }
    Outcome& outcome = one.change.outcome = outcome_of(one.old_verdict, one.new_verdict);
    // A submission that failed early never reached its later cases.
    if (outcome == Outcome::kNewlyFailing && is_failure(old_result.verdict) &&
        std::ranges::count(old_result.not_run, one.id) > 0) {
      outcome = Outcome::kStillFailing;
    }
    if (outcome != Outcome::kSame || older == nullptr || newer == nullptr) return one;
    const std::string place = fmt::format("{} {}", new_result.task, one.id);
    if (older->tolerance != newer->tolerance)
      changes_.warnings.push_back(place + " was checked with another tolerance.");
    if (!older->timing || !newer->timing || is_weak(old_result) || is_weak(new_result)) {
      if (one.old_us || one.new_us) outcome = Outcome::kInconclusive;
      return one;
    }
    if (older->timing->held != newer->timing->held) {
      changes_.warnings.push_back(fmt::format(
          "{} waits for the GPU in the {} run only, so that time includes launch latency.", place,
          older->timing->held ? "new" : "old"));
    }
    one.change.time_ratio = ratio_between_runs(*older->timing, *newer->timing, drift_);
    return one;
  }

  Changes& changes_;
  Allowance drift_;
  std::vector<TimeRatio> all_ratios_;
};

void warn_of_runs(const Record& older, const Record& newer, Changes& changes) {
  std::vector<std::string>& warnings = changes.warnings;
  const bool one_run = !older.run_id.empty() && older.run_id == newer.run_id;
  for (const std::string& warning : one_run ? std::vector<std::string>() : run_warnings(older))
    warnings.push_back("Old run: " + warning);
  for (const std::string& warning : run_warnings(newer))
    warnings.push_back(one_run ? warning : "New run: " + warning);
  if (older.environment.driver != newer.environment.driver) {
    warnings.push_back(fmt::format("The driver changed from {} to {}.", older.environment.driver,
                                   newer.environment.driver));
  }
  const TimeRatio time_ratio = changes.overall.time_ratio.value_or(TimeRatio());
  if (std::max(std::abs(time_ratio.baseline), std::abs(time_ratio.floor)) > time_ratio.drift) {
    warnings.push_back(fmt::format(
        "Between the runs, the baseline's time moved by {:+.1f}% and the floor's by {:+.1f}%. The "
        "intervals allow for that; interleave the two sources to rule it out.",
        100 * std::expm1(time_ratio.baseline), 100 * std::expm1(time_ratio.floor)));
  }
}

/// Explains why results of one task did not pair, or why a pair may not be alike.
void warn_of_versions(const std::vector<Pair<Result>>& pairs, std::vector<std::string>& warnings) {
  const auto warn = [&](const Result& result, std::string_view text) {
    const std::string warning = fmt::format("{}: {}", result.task, text);
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  };
  const auto hash_is_missing = [](const Result& lacking, const Result& other) {
    return !lacking.reference_sha256 && !other.reference_sha256.value_or("").empty();
  };
  for (const auto& [older, newer] : pairs) {
    if (older == nullptr) continue;
    if (newer == nullptr) {
      for (const Pair<Result>& added : pairs) {
        if (added.older != nullptr || added.newer->task != older->task) continue;
        if (const std::string_view source = what_changed(*older, *added.newer); !source.empty())
          warn(*older,
               fmt::format(
                   "the {} changed, so its results are not compared; --force compares them anyway.",
                   source));
      }
    } else if (const std::string_view source = what_changed(*older, *newer); !source.empty()) {
      warn(*older, fmt::format("the {} changed, so these results are not alike.", source));
    } else if (hash_is_missing(*older, *newer) || hash_is_missing(*newer, *older)) {
      warn(*older,
           "one record has no hashes of the reference and the baseline, so a change to them would "
           "go unseen.");
    }
  }
}

}  // namespace

Outcome decide(const TimeRatio& time_ratio, double threshold, double alpha) {
  const double least = std::log1p(threshold);
  const Interval strict = time_ratio.interval(alpha);
  if (time_ratio.measured.value > least && strict[0] > 0) return Outcome::kSlower;
  if (time_ratio.measured.value < -least && strict[1] < 0) return Outcome::kFaster;
  const auto [low, high] = time_ratio.interval(kAlpha);
  return low >= -least && high <= least ? Outcome::kSame : Outcome::kInconclusive;
}

Changes find_changes(const Record& older, const Record& newer, const ChangeRules& rules) {
  const Environment& machine = newer.environment;
  Changes changes{.old_device = describe_device(older),
                  .new_device = describe_device(newer),
                  .threshold = rules.threshold,
                  .drift = rules.drift.value_or(usual_drift(
                      machine.device, machine.device_uuid == older.environment.device_uuid))};
  if (changes.old_device != changes.new_device) {
    const std::string difference = fmt::format("the old record is from {}, and the new one from {}",
                                               changes.old_device, changes.new_device);
    if (!rules.force) throw UsageError(printable(difference) + "; --force compares them anyway");
    changes.warnings.push_back("These times are not alike: " + difference + ".");
  }
  const bool on_gpu = machine.device == "cuda";
  Comparer comparer(changes, rules.drift
                                 ? Allowance{changes.drift}
                                 : Allowance{changes.drift, on_gpu ? kEventDriftUs : 0, !on_gpu});
  const std::vector<Pair<Result>> pairs = pair_results(older, newer, rules.force, rules.by_name);
  warn_of_versions(pairs, changes.warnings);
  for (const Pair<Result>& pair : pairs) comparer.add_task(pair);
  comparer.decide_all();
  warn_of_runs(older, newer, changes);
  return changes;
}

}  // namespace kjudge
