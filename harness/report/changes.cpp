#include "report/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "report/figures.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// The cost of the two events differs between processes, which matters to the shortest kernels.
constexpr double kEventDriftUs = 0.1;

template <class T>
struct Pair {
  const T* older = nullptr;
  const T* newer = nullptr;
};

template <class T>
using Likeness = std::function<bool(const T&, const T&)>;

/// Tries each likeness in turn on what is still unpaired. The old order stands, then the added.
template <class T>
std::vector<Pair<T>> pair_up(const std::vector<T>& older, const std::vector<T>& newer,
                             const std::vector<Likeness<T>>& likenesses) {
  std::vector<Pair<T>> pairs(older.size());
  for (size_t i = 0; i < older.size(); ++i) pairs[i].older = &older[i];
  std::vector<const T*> unpaired(newer.size());
  for (size_t i = 0; i < newer.size(); ++i) unpaired[i] = &newer[i];
  for (const Likeness<T>& alike : likenesses) {
    for (Pair<T>& pair : pairs) {
      if (pair.newer != nullptr) continue;
      const auto found =
          std::ranges::find_if(unpaired, [&](const T* one) { return alike(*pair.older, *one); });
      if (found == unpaired.end()) continue;
      pair.newer = *found;
      unpaired.erase(found);
    }
  }
  for (const T* added : unpaired) pairs.push_back({nullptr, added});
  return pairs;
}

std::vector<Pair<Result>> pair_results(const Record& older, const Record& newer) {
  const auto same_name = [](const Result& a, const Result& b) {
    return a.task == b.task && a.submission.name == b.submission.name;
  };
  const auto same_entry = [&](const Result& a, const Result& b) {
    return same_name(a, b) && a.submission.author == b.submission.author && a.config == b.config;
  };
  const auto alone = [&](const Result& a, const Result& b) {
    const auto of_config = [&](const Result& one) {
      return one.task == a.task && one.config == a.config;
    };
    const auto of_task = [&](const Result& one) { return one.task == a.task; };
    const auto once = [&](const auto& fits) {
      return fits(b) && std::ranges::count_if(older.results, fits) == 1 &&
             std::ranges::count_if(newer.results, fits) == 1;
    };
    return once(of_config) || once(of_task);
  };
  return pair_up<Result>(older.results, newer.results, {same_entry, same_name, alone});
}

std::vector<Pair<CaseResult>> pair_cases(const Result& older, const Result& newer) {
  const auto same_problem = [](const CaseResult& a, const CaseResult& b) {
    return a.shape == b.shape && case_identity(a) == case_identity(b);
  };
  // A reference's case that failed early has no shape yet.
  const auto same_case = [&](const CaseResult& a, const CaseResult& b) {
    return a.id == b.id && (a.shape.empty() || b.shape.empty() || same_problem(a, b));
  };
  return pair_up<CaseResult>(older.cases, newer.cases, {same_case, same_problem});
}

/// Without samples, the speedup's interval bounds the time's.
Estimate time_estimate(const Timing& timing) {
  if (timing.samples.time_us.size() < 2) {
    const double share = std::log(timing.speedup_ci[1] / timing.speedup) / critical_t(HUGE_VAL);
    return {timing.time_us, share * timing.time_us, HUGE_VAL};
  }
  const Estimate mean = trimmed_mean(timing.samples.time_us);
  return {timing.time_us, mean.standard_error / mean.value * timing.time_us, mean.freedom};
}

struct Allowance {
  double share = 0;
  double time_us = 0;
  /// Other work on a host scatters the samples, and how much of it there is differs between runs.
  bool for_spread = false;
};

/// Half the width of the middle 80% of the samples, in logarithms.
double spread_of(const Timing& timing) {
  const std::vector<double>& samples = timing.samples.time_us;
  return samples.empty() ? 0 : std::log(quantile(samples, 0.9) / quantile(samples, 0.1)) / 2;
}

Shift shift_between(const Timing& older, const Timing& newer, const Allowance& drift) {
  Shift shift = interleaved_shift(older, newer);
  if (older.interleaved && newer.interleaved) return shift;
  if (older.time_us == newer.time_us && older.samples.time_us == newer.samples.time_us)
    return {{0, 0, HUGE_VAL}};  // one measurement, given twice
  const auto moved = [](double from, double to) {
    return from > 0 && to > 0 ? std::log(to / from) : 0;
  };
  shift.drift = std::hypot(std::log1p(drift.share), drift.time_us / older.time_us);
  if (drift.for_spread) shift.drift = std::hypot(shift.drift, spread_of(older), spread_of(newer));
  shift.baseline = moved(older.baseline_us, newer.baseline_us);
  shift.floor = moved(older.floor_us, newer.floor_us);
  return shift;
}

/// Noise averages out over cases. Drift need not, since it may be the same for all.
std::optional<Shift> mean_shift(const std::vector<Shift>& shifts) {
  if (shifts.empty()) return std::nullopt;
  const auto count = static_cast<double>(shifts.size());
  Shift mean;
  std::vector<Estimate> measured;
  for (const Shift& shift : shifts) {
    measured.push_back(shift.measured);
    mean.drift += shift.drift / count;
    mean.baseline += shift.baseline / count;
    mean.floor += shift.floor / count;
  }
  mean.measured = mean_of(measured);
  return mean;
}

/// For a case or a result, from its verdicts alone. kSame leaves it to the times.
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
    // The task's own outcome says all if it was removed, or failed before any case ran.
    if (newer.cases.empty() && newer.verdict != Verdict::kAccepted) {
      const bool passed_any =
          std::ranges::count(older.cases, Verdict::kAccepted, &CaseResult::verdict) > 0;
      if (passed_any && is_failure(newer.verdict) && pair.newer != nullptr)
        task.change.outcome = Outcome::kNewlyFailing;
      return;
    }

    std::vector<Shift> shifts;
    for (const Pair<CaseResult>& cases : pair_cases(older, newer)) {
      CaseChange one = change_of(cases, older, newer);
      const Outcome outcome = one.change.outcome;
      const bool timed = one.old_us || one.new_us;
      if (!timed && outcome == Outcome::kSame) {
        task.passed_checks += one.new_verdict == Verdict::kAccepted ? 1 : 0;
      } else if (timed || outcome != Outcome::kAdded) {
        if (one.change.shift) shifts.push_back(*one.change.shift);
        task.cases.push_back(std::move(one));
      }
    }
    if (task.change.outcome != Outcome::kSame) return;
    task.change.shift = mean_shift(shifts);
    all_shifts_.insert(all_shifts_.end(), shifts.begin(), shifts.end());
    if (shifts.empty() && !task.cases.empty()) task.change.outcome = Outcome::kInconclusive;
  }

  /// Bonferroni's rule: all decisions together have one chance in 20 of a false alarm.
  void decide_all() {
    changes_.overall = {Outcome::kInconclusive, mean_shift(all_shifts_)};
    std::vector<Change*> all{&changes_.overall};
    int64_t timed_tasks = 0;
    for (TaskChange& task : changes_.tasks) {
      all.push_back(&task.change);
      int64_t timed_cases = 0;
      for (CaseChange& one : task.cases) {
        all.push_back(&one.change);
        timed_cases += one.change.shift ? 1 : 0;
      }
      timed_tasks += task.change.shift ? 1 : 0;
      // A mean of one is no further decision.
      changes_.decisions += timed_cases + (task.change.shift && timed_cases > 1 ? 1 : 0);
    }
    changes_.decisions += timed_tasks > 1 ? 1 : 0;
    for (Change* change : all) {
      if (const std::optional<Shift>& shift = change->shift) {
        const auto [low, high] = shift->interval(kAlpha);
        change->ratio = std::exp(shift->measured.value);
        change->ratio_ci = {std::exp(low), std::exp(high)};
        change->outcome =
            decide(*shift, changes_.threshold, kAlpha / static_cast<double>(changes_.decisions));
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
    if (!older->timing || !newer->timing) {
      if (one.old_us || one.new_us) outcome = Outcome::kInconclusive;
      return one;
    }
    if (older->timing->held != newer->timing->held) {
      changes_.warnings.push_back(fmt::format(
          "{} waits for the GPU in the {} run only, so that time includes launch latency.", place,
          older->timing->held ? "new" : "old"));
    }
    one.change.shift = shift_between(*older->timing, *newer->timing, drift_);
    return one;
  }

  Changes& changes_;
  Allowance drift_;
  std::vector<Shift> all_shifts_;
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
  const Shift shift = changes.overall.shift.value_or(Shift());
  if (std::max(std::abs(shift.baseline), std::abs(shift.floor)) > shift.drift) {
    warnings.push_back(fmt::format(
        "Between the runs, the baseline's time moved by {:+.1f}% and the floor's by {:+.1f}%. The "
        "intervals allow for that; interleave the two sources to rule it out.",
        100 * std::expm1(shift.baseline), 100 * std::expm1(shift.floor)));
  }
}

}  // namespace

Shift interleaved_shift(const Timing& older, const Timing& newer) {
  return {log_ratio(time_estimate(newer), time_estimate(older))};
}

Interval Shift::interval(double alpha) const {
  const double margin = std::hypot(critical_t(measured.freedom, alpha) * measured.standard_error,
                                   critical_t(HUGE_VAL, alpha) / critical_t(HUGE_VAL) * drift);
  // The kernel may have moved with the baseline, with the floor, or with neither.
  return {measured.value - std::max({0.0, baseline, floor}) - margin,
          measured.value - std::min({0.0, baseline, floor}) + margin};
}

Outcome decide(const Shift& shift, double threshold, double alpha) {
  const double least = std::log1p(threshold);
  const Interval strict = shift.interval(alpha);
  if (shift.measured.value > least && strict[0] > 0) return Outcome::kSlower;
  if (shift.measured.value < -least && strict[1] < 0) return Outcome::kFaster;
  const auto [low, high] = shift.interval(kAlpha);
  return low >= -least && high <= least ? Outcome::kSame : Outcome::kInconclusive;
}

double usual_drift(std::string_view device, bool same_card) {
  if (device != "cuda") return 0.1;
  return same_card ? 0.008 : 0.02;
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
  for (const Pair<Result>& pair : pair_results(older, newer)) comparer.add_task(pair);
  comparer.decide_all();
  warn_of_runs(older, newer, changes);
  return changes;
}

}  // namespace kjudge
