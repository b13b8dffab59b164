#include "report/sweep_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/number_text.hpp"
#include "support/combinations.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Times this far apart tie only on a busy machine.
constexpr double kWideTie = 1.25;

struct Entrant {
  const Result* result;
  const Timing* timing;
  double time_us;
  Ratio speedup;
};

/// By their own times, shortest first. A speedup also has the noise of its own baseline's time.
std::vector<Entrant> timed_on(const std::string& id, const std::vector<const Result*>& results,
                              RankBy by) {
  std::vector<Entrant> entrants;
  for (const Result* result : results) {
    const auto one = std::ranges::find(result->cases, id, &CaseResult::id);
    if (one == result->cases.end() || !one->timing) continue;
    const Timing& timing = *one->timing;
    if (by == RankBy::kDevice) {
      entrants.push_back({result, &timing, timing.time_us, {timing.speedup, timing.speedup_ci}});
    } else if (timing.wall_us && timing.wall_speedup && timing.wall_speedup_ci) {
      entrants.push_back(
          {result, &timing, *timing.wall_us, {*timing.wall_speedup, *timing.wall_speedup_ci}});
    }
  }
  std::ranges::stable_sort(entrants, {}, &Entrant::time_us);
  return entrants;
}

/// "TILE=32,UNROLL=4", in the order in which they were given, which the compiler's flags keep.
std::string macros_of(const Result& result) {
  const SubmissionRecord& submission = result.submission;
  Combination macros;
  if (submission.macros) macros.assign(submission.macros->begin(), submission.macros->end());
  std::ranges::stable_sort(macros, {}, [&](const auto& macro) {
    return std::ranges::find(submission.flags, fmt::format("-D{}={}", macro.first, macro.second));
  });
  return describe_combination(macros);
}

/// The logarithm of the product of its cases' times.
double log_time(const Result* result, RankBy by) {
  double sum = 0;
  for (const CaseResult& one : result->cases) {
    for (const Entrant& timed : timed_on(one.id, {result}, by)) sum += std::log(timed.time_us);
  }
  return sum;
}

/// Of the combinations that share the first rank, it names the one with the shortest times.
std::string overall_note(std::vector<const Result*> leaders, size_t combinations, RankBy by) {
  if (leaders.size() == combinations) return "No combination is best over all cases: they all tie.";
  std::ranges::stable_sort(leaders, {}, [&](const Result* one) { return log_time(one, by); });
  std::string note = "Best over all cases: " + leaders.front()->submission.name;
  if (leaders.size() == 1) return note;
  return fmt::format("{}, in a tie with {}", note, counted(std::ssize(leaders) - 1, "other"));
}

}  // namespace

SweepTable sweep_table(std::span<const Result> results, bool on_gpu, RankBy by) {
  // A combination that fails any case is not one to choose, however fast it is on another.
  std::vector<const Result*> accepted;
  std::vector<const Result*> leaders;
  int first_rank = 0;
  for (const auto& [result, place] : rank_results(results, on_gpu, by)) {
    if (!place || !result->submission.macros) continue;
    if (accepted.empty()) first_rank = place->rank;
    accepted.push_back(result);
    if (place->rank == first_rank) leaders.push_back(result);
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
                    figure(entrants.back().time_us)});
    std::vector<std::string> tied;
    double tied_us = 0;
    for (const Entrant& next : std::span(entrants).subspan(1)) {
      if (within_noise(best.speedup, next.speedup, kLeastWin) ||
          (!on_gpu && within_host_drift(*best.timing, *next.timing))) {
        tied.push_back(label(*next.result));
        tied_us = next.time_us;
      }
    }
    if (!tied.empty())
      notes.push_back(fmt::format("On {} it ties with {}.", one.id, first_few(tied, 4, "; ")));
    if (tied_us > kWideTie * best.time_us) {
      notes.push_back(
          fmt::format("Only noise ties {} µs with {} µs; stop other work and run again.",
                      figure(tied_us), figure(best.time_us)));
    }
  }
  notes.push_back(overall_note(leaders, accepted.size(), by));
  return {fmt::format("{}: the best combination on each case", overall.task), rows, notes};
}

}  // namespace kjudge
