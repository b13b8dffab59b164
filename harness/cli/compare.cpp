// kjudge compare: two records, or two submissions in one run.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "cli/report_options.hpp"
#include "record/entrants_view.hpp"
#include "report/record_folder.hpp"
#include "run/compare_submissions.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

int compare_in_one_run(const Options& options, const ChangeRules& rules,
                       const Destination& destination) {
  RunOptions pair = options;
  pair.submissions = options.operands;
  ConsoleEvents events;
  const Request request = make_request(pair, events, /*in_pairs=*/true);
  catch_interrupts();
  Machine machine(request, events);
  const Changes changes = compare_submissions(request, machine, events, rules);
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
  const Destination destination(options, {Format::kGbench});

  const auto submissions = std::ranges::count_if(operands, names_submission);
  if (submissions == 2) return compare_in_one_run(options, rules, destination);
  if (submissions == 1 || !options.run_option.empty()) {
    throw UsageError(fmt::format(
        "{} is not a submission, and {}; give two records, or two .cu, .cpp or .py files",
        in_quotes(operands[names_submission(operands[0]) ? 1 : 0]),
        submissions == 1 ? "the other is" : options.run_option + " does not apply to records"));
  }
  Record older = load_records(operands[0]);
  Record newer = load_records(operands[1]);
  if (!options.show_hidden) {
    newer = entrants_view(std::move(newer), older);
    older = entrants_view(std::move(older));
  }
  rules.by_name = fs::is_directory(operands[0]) && fs::is_directory(operands[1]);
  if (older.results.empty() && newer.results.empty())
    throw UsageError("neither record has a result, so there is nothing to compare");
  const Changes changes = find_changes(older, newer, rules);
  destination.write(render(changes, destination.style()));
  return changes.regressed ? kExitNotAccepted : kExitOk;
}

}  // namespace kjudge
