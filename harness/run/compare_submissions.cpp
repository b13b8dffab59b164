#include "run/compare_submissions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "judge/conclusion.hpp"
#include "run/paired_timing.hpp"

namespace kjudge {
namespace {

/// Each is checked alone first, so that a verdict owes nothing to the other. Both are then timed
/// in one worker.
class SubmissionComparison {
 public:
  SubmissionComparison(const Request& request, Machine& machine, Events& events,
                       const ChangeRules& rules)
      : runner_(request, machine, events), rules_(rules) {
    records_[0] = records_[1] = runner_.new_record();
    // As many decisions as find_changes will make, at most.
    double decisions = runner_.selections().size() > 1 ? 1 : 0;
    for (const Selection& selection : runner_.selections()) {
      const auto timed = std::ranges::count(selection.config.cases, true, &Case::timed);
      decisions += static_cast<double>(timed > 1 ? timed + 1 : timed);
    }
    alpha_ = kAlpha / std::max(decisions, 1.0);
  }

  Changes make() {
    for (const Selection& selection : runner_.selections()) compare_problem(selection);
    for (Record& record : records_) {
      record.complete = true;
      record.conditions = runner_.conditions();
    }
    Changes changes = find_changes(records_[0], records_[1], rules_);
    changes.interleaved = !timed_apart_;
    if (changes.interleaved) changes.drift = 0;
    std::ranges::copy(warnings_, std::back_inserter(changes.warnings));
    return changes;
  }

 private:
  void compare_problem(const Selection& selection) {
    const std::array sides{runner_.build(selection, 0), runner_.build(selection, 1)};
    Result& older = records_[0].results.emplace_back();
    Result& newer = records_[1].results.emplace_back();
    runner_.judge(selection, sides[0], /*timed=*/false, older);
    runner_.judge(selection, sides[1], /*timed=*/false, newer);

    Supervisor supervisor = runner_.supervise({sides[1], sides[0]});
    for (size_t i = 0; i < std::min(older.cases.size(), newer.cases.size()); ++i) {
      const std::array cases{&older.cases[i], &newer.cases[i]};
      const Case& spec = selection.config.cases[i];
      if (!can_time(spec) || cases[0]->verdict != Verdict::kAccepted ||
          cases[1]->verdict != Verdict::kAccepted) {
        continue;
      }
      runner_.events().progress(fmt::format("{}: comparing on {}", newer.task, spec.id));
      compare_case(selection, sides, supervisor, runner_.job(selection, spec, Timed()), cases);
    }
    for (Result* result : {&older, &newer}) revise_verdict(*result);
  }

  void compare_case(const Selection& selection, const std::array<Contender, 2>& sides,
                    Supervisor& supervisor, CaseJob job, const std::array<CaseResult*, 2>& cases) {
    const std::string place = fmt::format("{} {}", job.problem->name, job.spec.id);
    TimedPair pair = time_in_pair(supervisor, job, rules_.threshold, alpha_);
    if (!pair.failure) {
      if (records_[0].environment.device == "cuda" && !pair.newer.held)
        warnings_.push_back(place +
                            ": a call waits for the GPU, so both times include launch latency.");
      cases[0]->timing = std::move(pair.older);
      cases[1]->timing = std::move(pair.newer);
      return;
    }
    const CaseOutcome& failure = *pair.failure;
    const auto settle = [&](size_t side, CaseResult result) {
      if (is_failure(result.verdict))
        result.replay = runner_.replay(selection, sides.at(side), job, Replay::kAlone);
      *cases.at(side) = std::move(result);
    };
    // A wrong answer has one author, and may come from a race that a second try would miss.
    if (failure.result.verdict == Verdict::kWrongAnswer) {
      job.mode = CheckOnly();
      job.least_calls = failure.calls;
      return settle(failure.of_old ? 0 : 1, failure.result);
    }
    supervisor.start_afresh();
    job.least_calls = std::max(job.least_calls, failure.calls + 1);
    for (size_t side = 0; side < sides.size(); ++side) {
      runner_.events().progress(fmt::format("{}: {} alone", place, sides.at(side).submission.name));
      settle(side, runner_.supervise({sides.at(side)}).judge(job).result);
    }
    if (!cases[0]->timing || !cases[1]->timing) return;
    timed_apart_ = true;
    warnings_.push_back(fmt::format(
        "{} failed with both in one process but with neither alone, so each was timed alone, with "
        "an allowance for drift. The failure was {}",
        place, describe_failure(failure.result)));
  }

  /// The paired timing may have shown a failure that the checks did not.
  void revise_verdict(Result& result) {
    const auto failed = [](const CaseResult& one) { return is_failure(one.verdict); };
    if (std::ranges::none_of(result.cases, failed)) return;
    conclude(result);
    const CaseResult& gravest = *std::ranges::max_element(result.cases, {}, &CaseResult::verdict);
    runner_.events().notice(
        fmt::format("{} is not accepted. Replay: {}", result.submission.name, gravest.replay));
  }

  Runner runner_;
  ChangeRules rules_;
  double alpha_ = kAlpha;
  std::array<Record, 2> records_;
  std::vector<std::string> warnings_;
  bool timed_apart_ = false;
};

}  // namespace

Changes compare_submissions(const Request& request, Machine& machine, Events& events,
                            const ChangeRules& rules) {
  return SubmissionComparison(request, machine, events, rules).make();
}

}  // namespace kjudge
