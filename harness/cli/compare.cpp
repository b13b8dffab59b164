// kjudge compare: two records, or two submissions in one run.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/report_options.hpp"
#include "judge/conclusion.hpp"
#include "record/stored_record.hpp"
#include "report/compare/changes.hpp"
#include "run/replay.hpp"
#include "run/runner.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Each is checked alone first, so that a verdict owes nothing to the other. Both are then timed
/// in one worker.
class Match {
 public:
  Match(Plan& plan, const ChangeRules& rules)
      : plan_(plan), judging_(plan, /*timed=*/true), rules_(rules) {
    records_[0] = records_[1] = new_record(plan, /*timed=*/true);
    // As many decisions as find_changes will make, at most.
    double decisions = judging_.selections().size() > 1 ? 1 : 0;
    for (const Selection& selection : judging_.selections()) {
      const auto timed = std::ranges::count(selection.config.cases, true, &Case::timed);
      decisions += static_cast<double>(timed > 1 ? timed + 1 : timed);
    }
    alpha_ = kAlpha / std::max(decisions, 1.0);
  }

  Changes play() {
    for (const Selection& selection : judging_.selections()) play_task(selection);
    for (Record& record : records_) {
      record.complete = true;
      record.conditions = judging_.conditions();
    }
    Changes changes = find_changes(records_[0], records_[1], rules_);
    changes.interleaved = !timed_apart_;
    if (changes.interleaved) changes.drift = 0;
    std::ranges::copy(warnings_, std::back_inserter(changes.warnings));
    return changes;
  }

 private:
  void play_task(const Selection& selection) {
    const std::array sides{judging_.build(selection, 0), judging_.build(selection, 1)};
    Result& older = records_[0].results.emplace_back();
    Result& newer = records_[1].results.emplace_back();
    judging_.judge(selection, sides[0], /*timed=*/false, older);
    judging_.judge(selection, sides[1], /*timed=*/false, newer);

    Supervisor supervisor = judging_.referee_for_duels(sides[0], sides[1]);
    for (size_t i = 0; i < std::min(older.cases.size(), newer.cases.size()); ++i) {
      const std::array cases{&older.cases[i], &newer.cases[i]};
      const Case& spec = selection.config.cases[i];
      if (!plan_.can_time(spec) || cases[0]->verdict != Verdict::kAccepted ||
          cases[1]->verdict != Verdict::kAccepted) {
        continue;
      }
      show_progress(fmt::format("{}: comparing on {}", newer.task, spec.id));
      play_case(selection, sides, supervisor, plan_.job(selection, spec, /*timed=*/true), cases);
    }
    for (Result* result : {&older, &newer}) revise_verdict(*result);
  }

  void play_case(const Selection& selection, const std::array<Contender, 2>& sides,
                 Supervisor& supervisor, CaseJob job, const std::array<CaseResult*, 2>& cases) {
    const std::string place = fmt::format("{} {}", job.task, job.spec.id);
    Duel duel = judging_.duel(supervisor, job, rules_.threshold, alpha_);
    if (!duel.failure) {
      if (plan_.machine.device == "cuda" && !duel.newer.held)
        warnings_.push_back(place +
                            ": a call waits for the GPU, so both times include launch latency.");
      cases[0]->timing = std::move(duel.older);
      cases[1]->timing = std::move(duel.newer);
      return;
    }
    const CaseOutcome& failure = *duel.failure;
    const auto settle = [&](size_t side, CaseResult result) {
      if (is_failure(result.verdict))
        result.replay =
            replay_command(plan_, selection, sides.at(side).submission, job, Replay::kAlone);
      *cases.at(side) = std::move(result);
    };
    // A wrong answer has one author, and may come from a race that a second try would miss.
    if (const std::optional<Mismatch>& mismatch = failure.result.mismatch) {
      job.timed = false;
      job.least_calls = mismatch->call;
      return settle(failure.of_rival ? 0 : 1, failure.result);
    }
    supervisor.start_afresh();
    job.least_calls = std::max(job.least_calls, failure.calls + 1);
    for (size_t side = 0; side < sides.size(); ++side) {
      const auto& [submission, built] = sides.at(side);
      show_progress(fmt::format("{}: {} alone", place, submission.name));
      const GpuLock lock = plan_.lock_gpu(/*timed=*/true);
      settle(side, Supervisor(plan_.setup_for(submission, built), built.module).judge(job).result);
    }
    if (!cases[0]->timing || !cases[1]->timing) return;
    timed_apart_ = true;
    warnings_.push_back(fmt::format(
        "{} failed with both in one process but with neither alone, so each was timed alone, with "
        "an allowance for drift. The failure was {}",
        place, describe_failure(failure)));
  }

  /// A duel may have shown a failure that the checks did not.
  static void revise_verdict(Result& result) {
    const auto failed = [](const CaseResult& one) { return is_failure(one.verdict); };
    if (std::ranges::none_of(result.cases, failed)) return;
    conclude(result);
    const CaseResult& gravest = *std::ranges::max_element(result.cases, {}, &CaseResult::verdict);
    notify(fmt::format("{} is not accepted. Replay: {}", result.submission.name, gravest.replay));
  }

  Plan& plan_;
  Runner judging_;
  ChangeRules rules_;
  double alpha_ = kAlpha;
  std::array<Record, 2> records_;
  std::vector<std::string> warnings_;
  bool timed_apart_ = false;
};

int compare_submissions(Options options, const ChangeRules& rules, const Destination& destination) {
  options.submissions = options.operands;
  options.in_pairs = true;
  Plan plan(options);
  const Changes changes = Match(plan, rules).play();
  destination.write(render(changes, destination.style()));
  int status = changes.regressed ? kExitNotAccepted : kExitOk;
  for (const TaskChange& task : changes.tasks) {
    status = std::max(status, exit_status(task.new_verdict.value_or(Verdict::kAccepted)));
    if (task.old_verdict == Verdict::kJudgeError) status = kExitMachine;
  }
  return status;
}

}  // namespace

int compare_command(const Options& options) {
  const std::vector<std::string>& operands = options.operands;
  if (operands.size() != 2) {
    throw UsageError(fmt::format(
        "compare takes two records, or --task TASK and two submissions, the old one first; it was "
        "given {}",
        counted(std::ssize(operands), "argument")));
  }
  ChangeRules rules{.threshold = parse_percent("--threshold", options.threshold),
                    .force = options.force};
  if (!options.drift.empty()) rules.drift = parse_percent("--drift", options.drift);
  const Destination destination(options, {Format::kGbench, Format::kHtml});

  const auto submissions = std::ranges::count_if(operands, names_submission);
  if (submissions == 2) return compare_submissions(options, rules, destination);
  if (submissions == 1 || !options.run_option.empty()) {
    throw UsageError(fmt::format(
        "{} is not a submission, and {}; give two records, or two .cu, .cpp or .py files",
        in_quotes(operands[names_submission(operands[0]) ? 1 : 0]),
        submissions == 1 ? "the other is" : options.run_option + " does not apply to records"));
  }
  const Record older = load_record(operands[0]);
  const Record newer = load_record(operands[1]);
  if (older.results.empty() && newer.results.empty())
    throw UsageError("neither record has a result, so there is nothing to compare");
  const Changes changes = find_changes(older, newer, rules);
  destination.write(render(changes, destination.style()));
  return changes.regressed ? kExitNotAccepted : kExitOk;
}

}  // namespace kjudge
