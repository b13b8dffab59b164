// kjudge leaderboard: standings over files and folders of records.
#include "report/leaderboard/leaderboard.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/kernelbench_options.hpp"
#include "cli/report_options.hpp"
#include "contest/statements.hpp"
#include "device/host_info.hpp"
#include "problem/case.hpp"
#include "report/leaderboard/record_search.hpp"
#include "report/number_text.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

LeaderboardRules rules_of(const Options& options, LeaderboardRules rules) {
  if (!options.title.empty()) rules.title = options.title;
  if (!options.order.empty())
    rules.by_speed = find_name("order", options.order, {"contest", "speed"}) == 1;
  rules.require_own_kernel = options.require_own_kernel;
  if (!options.rules.empty() &&
      find_name("rules", options.rules, {"default", "kernelbench"}) == 1) {
    if (!options.order.empty())
      throw UsageError("--rules kernelbench orders its runs by fast_1, so it takes no --order");
    rules.kernelbench.emplace();
    rules.p_values = {0, 0.5, 0.8, 1, 1.5, 2};  // those of its analysis script
  } else if (!options.batch.problems.empty()) {
    throw UsageError("--problems applies only with --rules kernelbench");
  }
  if (!options.p_values.empty()) rules.p_values.clear();
  for (const std::string& text : options.p_values) {
    const double p = parse_number(text).value_or(-1);
    if (!std::isfinite(p) || p < 0)
      throw UsageError(
          fmt::format("--fast-p is {}, but must be a speedup, such as 1.5", in_quotes(text)));
    rules.p_values.push_back(p);
  }
  return rules;
}

void tell_organiser(const Leaderboard& leaderboard) {
  constexpr size_t kMostCopies = 20;
  if (!leaderboard.unused_words.empty()) {
    notify("the contest file's merge, split or names match no entry and no problem: " +
           first_few(leaderboard.unused_words));
  }
  std::vector<std::string> copies;
  for (const Division& division : leaderboard.divisions) {
    for (const Board& board : division.boards) {
      for (const RankedResult& result : board.results) {
        if (const std::optional<CopyOf>& copy = result.copy_of) {
          copies.push_back(fmt::format("{} is {} like {}", result.submission,
                                       percent(copy->similarity), copy->submission));
        }
      }
    }
  }
  if (!copies.empty()) notify("these may be copies:\n  " + first_few(copies, kMostCopies, "\n  "));
}

}  // namespace

int leaderboard_command(const Options& options) {
  const Destination destination(options, {Format::kJunit, Format::kGbench});
  const Contest contest = load_contest(options.batch.contest);
  LeaderboardRules rules = rules_of(options, contest.ranking);
  FoundResults found = read_records(options.operands, usable_cores());
  for (const DamagedFile& file : found.damaged)
    notify(fmt::format("left out {}: {}", printable(file.path), file.cause));
  if (found.results.empty() && contest.problems.empty()) {
    throw UsageError(
        fmt::format("there are no results in {}; `kjudge run --json FILE` writes a record",
                    shorten(printable(join(options.operands, ", ")), kPageWidth)));
  }
  rules.by_wall = ranks_by_wall(options, found.results);
  if (rules.kernelbench) rules.kernelbench = find_levels(options, found.results);
  Leaderboard leaderboard = build_leaderboard(std::move(found.results), std::move(rules));
  add_statements(leaderboard, contest);
  tell_organiser(leaderboard);
  for (const DamagedFile& file : found.damaged)
    leaderboard.damaged.push_back(fmt::format("{}: {}", file.name, file.cause));
  destination.write(render(leaderboard, destination.style()));
  return leaderboard.damaged.empty() ? kExitOk : kExitUsage;
}

}  // namespace kjudge
