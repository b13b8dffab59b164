// kjudge leaderboard: standings over files and folders of records.
#include "report/leaderboard/leaderboard.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/report_options.hpp"
#include "device/host_info.hpp"
#include "problem/case.hpp"
#include "report/leaderboard/record_search.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

LeaderboardRules rules_of(const Options& options) {
  LeaderboardRules rules;
  if (!options.title.empty()) rules.title = options.title;
  rules.by_speed = find_name("order", options.order, {"contest", "speed"}) == 1;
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

}  // namespace

int leaderboard_command(const Options& options) {
  const Destination destination(options, {Format::kJunit, Format::kGbench});
  LeaderboardRules rules = rules_of(options);
  FoundResults found = read_records(options.operands, usable_cores());
  for (const DamagedFile& file : found.damaged)
    notify(fmt::format("left out {}: {}", printable(file.path), file.cause));
  if (found.results.empty()) {
    throw UsageError(
        fmt::format("there are no results in {}; `kjudge run --json FILE` writes a record",
                    shorten(printable(join(options.operands, ", ")), kPageWidth)));
  }
  Leaderboard leaderboard = build_leaderboard(std::move(found.results), std::move(rules));
  for (const DamagedFile& file : found.damaged)
    leaderboard.damaged.push_back(fmt::format("{}: {}", file.name, file.cause));
  destination.write(render(leaderboard, destination.style()));
  return leaderboard.damaged.empty() ? kExitOk : kExitUsage;
}

}  // namespace kjudge
