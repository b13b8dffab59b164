#include "report/leaderboard/level_formats.hpp"

#include <fmt/core.h>

#include "report/number_text.hpp"
#include "report/writers/csv.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kRunNameWidth = 28;

/// A tenth of a percent tells any two shares of a level apart.
std::string share_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

void add_level(Document& document, const LevelScores& level, const LeaderboardRules& rules) {
  std::vector<Row> firsts{{"run", "compiled", "correct", "speedup"}};
  for (const double p : rules.p_values) firsts[0].emplace_back(fmt::format("fast_{:g}", p));
  std::vector<Row> passes{{"run", "problems tried", "samples"}};
  for (const int64_t k : level.k_values) passes[0].emplace_back(fmt::format("pass@{}", k));
  for (const RunScore& one : level.runs) {
    const std::string name = shorten(printable(one.run), kRunNameWidth);
    firsts.push_back({name, std::to_string(one.compiled), std::to_string(one.correct),
                      one.speedup ? figure(*one.speedup) + "x" : ""});
    for (const double share : one.fast_p) firsts.back().emplace_back(share_text(share));
    passes.push_back({name, std::to_string(one.attempted), std::to_string(one.samples)});
    for (const double share : one.pass_at_k) passes.back().emplace_back(share_text(share));
  }
  document.heading(fmt::format("{}: sample 0, over all {}", level.name,
                               counted(level.problem_count, "problem")));
  document.table(std::move(firsts), 1);
  document.heading(level.name + ": all samples, over the problems tried");
  document.table(std::move(passes), 1);
  for (const std::string& note : level.notes) document.note(note, Ink::kCaution);
}

}  // namespace

void add_levels(Document& document, const Division& division, const LeaderboardRules& rules) {
  document.paragraph("KernelBench's formulas, on kjudge's verdicts and times.");
  for (const LevelScores& level : division.levels) add_level(document, level, rules);
}

std::string format_levels_csv(const Leaderboard& leaderboard) {
  Csv csv{"device_name", "timing_method", "rank_by", "level", "name", "run", "figure", "value"};
  const LeaderboardRules& rules = leaderboard.rules;
  for (const Division& division : leaderboard.divisions) {
    for (const LevelScores& level : division.levels) {
      for (const RunScore& one : level.runs) {
        const auto add = [&](const std::string& name, std::optional<double> value) {
          csv.text(division.device_name).text(division.timing_method);
          csv.text(rules.by_wall ? "wall" : "device").number(level.level).text(level.name);
          csv.text(one.run).text(name).number(value).end_row();
        };
        add("problem_count", level.problem_count);
        add("attempted", one.attempted);
        add("samples", one.samples);
        add("compiled", one.compiled);
        add("correct", one.correct);
        add("speedup", one.speedup);
        for (size_t i = 0; i < one.fast_p.size(); ++i)
          add(fmt::format("fast_{:g}", rules.p_values[i]), one.fast_p[i]);
        for (size_t i = 0; i < one.pass_at_k.size(); ++i)
          add(fmt::format("pass@{}", level.k_values[i]), one.pass_at_k[i]);
      }
    }
  }
  return csv.finish();
}

}  // namespace kjudge
