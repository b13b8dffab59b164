// What changed between an old record and a new one. docs/timing.md gives the rules.
#pragma once

#include "record/record.hpp"
#include "report/compare/time_ratio.hpp"

namespace kjudge {

enum class Outcome {
  kSame,
  kInconclusive,
  kFaster,
  kFixed,
  kAdded,
  kStillFailing,
  // The rest are regressions.
  kSlower,
  kVanished,
  kNewlyFailing,
};

inline constexpr std::array<std::string_view, 9> kOutcomeNames{
    "same",          "inconclusive", "faster",   "fixed",        "added",
    "still_failing", "slower",       "vanished", "newly_failing"};

inline std::string_view outcome_name(Outcome outcome) {
  return kOutcomeNames.at(static_cast<size_t>(outcome));
}

inline bool is_regression(Outcome outcome) { return outcome >= Outcome::kSlower; }

/// kFaster or kSlower if the ratio is beyond the threshold and its interval at `alpha` excludes 1.
/// Otherwise kSame if its 95% interval lies within the threshold.
Outcome decide(const TimeRatio& time_ratio, double threshold, double alpha);

/// How one case, one task or the whole record changed.
struct Change {
  Outcome outcome = Outcome::kSame;
  std::optional<TimeRatio> time_ratio;
  // The new time over the old and its 95% interval, as derived from `time_ratio`.
  std::optional<double> ratio;
  std::optional<Interval> ratio_ci;
};

struct CaseChange {
  std::string id;
  Change change;
  std::optional<double> old_us;
  std::optional<double> new_us;
  std::optional<Verdict> old_verdict;
  std::optional<Verdict> new_verdict;
  std::string message;
};

struct TaskChange {
  std::string task;
  std::string old_submission;
  std::string new_submission;
  Change change;
  std::optional<Verdict> old_verdict;
  std::optional<Verdict> new_verdict;
  std::string message;
  bool weak = false;          ///< either result is weak, so its times get no ratio
  int64_t passed_checks = 0;  ///< cases that both pass and neither times, which are not listed
  std::vector<CaseChange> cases;
};

struct Changes {
  std::string old_device;
  std::string new_device;
  bool interleaved = false;  ///< set by the caller if every ratio is from one interleaved run
  double threshold = 0;
  double drift = 0;
  int64_t decisions = 0;  ///< how many share the one chance in 20 of a false alarm
  bool regressed = false;
  Change overall;
  std::vector<std::string> warnings;
  std::vector<TaskChange> tasks;
};

struct ChangeRules {
  double threshold = 0.01;      ///< the smallest change that matters, as a share
  std::optional<double> drift;  ///< in place of the usual
  bool force = false;           ///< compares different devices, references and baselines too
};

/// Throws UsageError if the devices or timing methods differ, unless forced.
Changes find_changes(const Record& older, const Record& newer, const ChangeRules& rules);

}  // namespace kjudge
