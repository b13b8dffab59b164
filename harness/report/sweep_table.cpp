#include "report/sweep_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/number_text.hpp"
#include "report/ranking.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

struct Entrant {
  const Result* result;
  const Timing* timing;

  Ratio speedup() const { return {timing->speedup, timing->speedup_ci}; }
};

/// Fastest first.
std::vector<Entrant> timed_on(const std::string& id, const std::vector<const Result*>& results) {
  std::vector<Entrant> entrants;
  for (const Result* result : results) {
    for (const CaseResult& one : result->cases) {
      if (one.id == id && one.timing) entrants.push_back({result, &*one.timing});
    }
  }
  std::ranges::stable_sort(entrants, std::greater(),
                           [](const Entrant& one) { return one.timing->speedup; });
  return entrants;
}

/// "TILE=32,UNROLL=4", in the order in which they were given.
std::string macros_of(const Result& result) {
  const std::string& name = result.submission.name;
  const size_t start = name.rfind('[');
  return start == std::string::npos ? name : name.substr(start + 1, name.size() - start - 2);
}

}  // namespace

void add_sweep(Page& page, std::span<const Result> results) {
  // A combination that fails any case is not one to choose, however fast it is on another.
  std::vector<const Result*> accepted;
  for (const Placing& placing : rank_results(results)) {
    if (placing.place && placing.result->submission.macros) accepted.push_back(placing.result);
  }
  if (accepted.size() < 2) return;
  const Result& overall = *accepted.front();
  const bool one_file = std::ranges::all_of(accepted, [&](const Result* one) {
    return one->submission.source == overall.submission.source;
  });
  const auto label = [&](const Result& one) {
    return one_file ? macros_of(one) : one.submission.name;
  };

  std::vector<Row> rows{{"case", "best", "kernel µs", "speedup", "slowest µs"}};
  std::vector<std::string> ties;
  for (const CaseResult& one : overall.cases) {
    const std::vector<Entrant> entrants = timed_on(one.id, accepted);
    if (entrants.empty()) continue;
    const Entrant& best = entrants.front();
    rows.push_back({one.id, label(*best.result), figure(best.timing->time_us),
                    speedup_figure(best.timing->speedup, best.timing->speedup_ci),
                    figure(entrants.back().timing->time_us)});
    std::vector<std::string> tied;
    for (const Entrant& next : std::span(entrants).subspan(1)) {
      if (!within_noise(best.speedup(), next.speedup(), kLeastWin)) break;
      tied.push_back(label(*next.result));
    }
    if (!tied.empty())
      ties.push_back(fmt::format("On {} it ties with {}.", one.id, first_few(tied, 4, "; ")));
  }
  page.blank();
  page.paragraph(fmt::format("{}: the best combination on each case", overall.task), 0, Ink::kBold);
  page.table(rows, 2);
  for (const std::string& tie : ties) page.paragraph(tie);
  page.paragraph(fmt::format("Best over all cases: {}", overall.submission.name));
}

}  // namespace kjudge
