#include "report/sweep_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/number_text.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

struct Entrant {
  const Result* result;
  double time_us;
  Ratio speedup;
};

/// Fastest first.
std::vector<Entrant> timed_on(const std::string& id, const std::vector<const Result*>& results,
                              RankBy by) {
  std::vector<Entrant> entrants;
  for (const Result* result : results) {
    const auto one = std::ranges::find(result->cases, id, &CaseResult::id);
    if (one == result->cases.end() || !one->timing) continue;
    const Timing& timing = *one->timing;
    if (by == RankBy::kDevice) {
      entrants.push_back({result, timing.time_us, {timing.speedup, timing.speedup_ci}});
    } else if (timing.wall_us && timing.wall_speedup && timing.wall_speedup_ci) {
      entrants.push_back(
          {result, *timing.wall_us, {*timing.wall_speedup, *timing.wall_speedup_ci}});
    }
  }
  std::ranges::stable_sort(entrants, std::greater(),
                           [](const Entrant& one) { return one.speedup.value; });
  return entrants;
}

/// "TILE=32,UNROLL=4", in the order in which they were given.
std::string macros_of(const Result& result) {
  const std::string& name = result.submission.name;
  const size_t start = name.rfind('[');
  return start == std::string::npos ? name : name.substr(start + 1, name.size() - start - 2);
}

}  // namespace

SweepTable sweep_table(std::span<const Result> results, RankBy by) {
  // A combination that fails any case is not one to choose, however fast it is on another.
  std::vector<const Result*> accepted;
  for (const Placing& placing : rank_results(results, by)) {
    if (placing.place && placing.result->submission.macros) accepted.push_back(placing.result);
  }
  if (accepted.size() < 2) return {};
  const Result& overall = *accepted.front();
  const bool one_file = std::ranges::all_of(accepted, [&](const Result* one) {
    return one->submission.source == overall.submission.source;
  });
  const auto label = [&](const Result& one) {
    return one_file ? macros_of(one) : one.submission.name;
  };

  std::vector<Row> rows{
      {"case", "best", by == RankBy::kWall ? "wall µs" : "kernel µs", "speedup", "slowest µs"}};
  std::vector<std::string> notes;
  for (const CaseResult& one : overall.cases) {
    const std::vector<Entrant> entrants = timed_on(one.id, accepted, by);
    if (entrants.empty()) continue;
    const Entrant& best = entrants.front();
    rows.push_back({one.id, label(*best.result), figure(best.time_us),
                    speedup_figure(best.speedup.value, best.speedup.interval),
                    figure(std::ranges::max(entrants, {}, &Entrant::time_us).time_us)});
    std::vector<std::string> tied;
    for (const Entrant& next : std::span(entrants).subspan(1)) {
      if (!within_noise(best.speedup, next.speedup, kLeastWin)) break;
      tied.push_back(label(*next.result));
    }
    if (!tied.empty())
      notes.push_back(fmt::format("On {} it ties with {}.", one.id, first_few(tied, 4, "; ")));
  }
  notes.push_back(fmt::format("Best over all cases: {}", overall.submission.name));
  return {fmt::format("{}: the best combination on each case", overall.task), rows, notes};
}

}  // namespace kjudge
