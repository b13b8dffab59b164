// Carries out a plan: builds its submissions, and judges them alone or against each other.
#pragma once

#include "device/gpu_monitor.hpp"
#include "run/plan.hpp"

namespace kjudge {

struct Contender {
  const SubmissionSpec& submission;
  Built built;
};

/// Two timings of one case, from interleaved samples.
struct Duel {
  Timing older;
  Timing newer;
  std::optional<CaseOutcome> failure;  ///< in their place
};

/// "wrong_answer: ...".
std::string describe_failure(const CaseOutcome& failure);

/// Of a run that begins now, on a plan that is open.
Record new_record(const Plan& plan, bool timed);

class Runner {
 public:
  /// Opens the plan, and starts its builds.
  Runner(Plan& plan, bool timed);

  const std::vector<Selection>& selections() const { return selections_; }
  const std::optional<Conditions>& conditions() const { return monitor_.conditions(); }

  Contender build(const Selection& selection, size_t index);

  /// If it throws, the result holds the finished cases.
  void judge(const Selection& selection, const Contender& contender, bool timed, Result& result);

  /// Its workers load both.
  Supervisor referee_for_duels(const Contender& older, const Contender& newer);
  /// Samples until a change of `threshold` can be told from none, with `alpha` of a false alarm.
  Duel duel(Supervisor& supervisor, CaseJob job, double threshold, double alpha);

 private:
  void read_conditions();

  std::optional<fs::path> sanitizer_;
  Plan& plan_;
  std::vector<Selection> selections_;
  GpuMonitor monitor_;
  Builder builder_;
};

}  // namespace kjudge
