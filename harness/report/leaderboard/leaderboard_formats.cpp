// A leaderboard as a table, Markdown, CSV and a web page.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/describe.hpp"
#include "report/leaderboard/leaderboard.hpp"
#include "report/leaderboard/level_formats.hpp"
#include "report/writers/csv.hpp"
#include "report/writers/document.hpp"
#include "report/writers/formats.hpp"
#include "report/writers/web_page.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kShortNameWidth = 24;

std::string short_name(const std::string& name) {
  return shorten(printable(name), kShortNameWidth);
}

std::string platform_verdict(const RankedResult& result) {
  if (!result.platform || !result.platform->passes) return "";
  return *result.platform->passes ? "passes" : "fails";
}

void add_standings(Document& document, const Division& division, const LeaderboardRules& rules) {
  std::vector<Row> rows{{"rank", "author", "solved", "points", "prompts", "speedup"}};
  for (const double p : rules.p_values) rows[0].emplace_back(fmt::format("fast_{:g}", p));
  for (const Standing& one : division.standings) {
    Row& row = rows.emplace_back(Row{rank_text(one.place), short_name(one.author),
                                     fmt::format("{}/{}", one.solved, division.problem_count),
                                     std::to_string(one.points), std::to_string(one.prompts),
                                     overall_speedup(one)});
    for (const double share : one.fast_p) row.emplace_back(fmt::format("{:.0f}%", 100 * share));
  }
  document.table(std::move(rows), 2);
  document.paragraph(fmt::format(
      "In order of {}. An = marks a tie within noise. fast_p takes each author's best submission, "
      "over the {} here.",
      rules.by_speed ? "mean speedup" : "problems solved, points, prompts, and then mean speedup",
      counted(division.problem_count, "problem")));
}

void add_copies(Document& document, const Board& board) {
  for (const RankedResult& result : board.results) {
    if (const std::optional<CopyOf>& original = result.copy_of) {
      document.note(fmt::format("{} by {} is about {} the same as {} by {}.", result.submission,
                                result.author, percent(original->similarity), original->submission,
                                original->author),
                    Ink::kCaution);
    }
  }
}

void add_board(Document& document, const Board& board, const LeaderboardRules& rules) {
  const std::string title = board.title.empty() || board.title == board.name
                                ? board.name
                                : fmt::format("{} ({})", board.title, board.name);
  if (board.results.empty()) {
    document.heading(title + (rules.require_own_kernel ? ": no submission with a kernel of its own"
                                                       : ": no submissions yet"));
    return;
  }
  document.heading(fmt::format("{}: {}, {}{}", title, counted(board.key.timed_cases, "case"),
                               counted(board.key.edge_checks, "edge check"),
                               board.in_standings ? "" : ", not in the standings"));
  if (!board.key.settings.empty()) document.paragraph("Settings: " + board.key.settings);
  std::string platform;
  for (const RankedResult& result : board.results) {
    if (result.platform) platform = short_name(result.platform->name);
  }
  std::vector<Row> rows{{"rank", "author", "submission", "verdict"}};
  if (!platform.empty()) rows[0].emplace_back(platform);
  const size_t left_columns = rows[0].size();
  rows[0].insert(rows[0].end(), {Cell(rules.by_wall ? "wall speedup" : "speedup"), Cell("floor")});
  for (const RankedResult& result : board.results) {
    Row& row = rows.emplace_back(
        Row{rank_text(result.place), short_name(result.author),
            short_submission_name(result.submission, result.macros.has_value(), kShortNameWidth),
            verdict_cell(result.verdict, result.weak)});
    if (!platform.empty()) row.emplace_back(platform_verdict(result));
    row.emplace_back(overall_speedup(result));
    row.emplace_back(percent(result.share_of_roofline.value_or(result.share_of_floor.value_or(0))));
  }
  document.table(std::move(rows), left_columns);
  add_copies(document, board);
  if (std::ranges::any_of(board.results, &RankedResult::weak)) {
    document.paragraph(
        "A trivial answer is right for a weak problem, so a weak result counts as solved but has "
        "no speedup.");
  }
}

void add_division(Document& document, const Division& division, const LeaderboardRules& rules) {
  document.heading(fmt::format("{}: {} ({}{}{})", rules.title, division.device_name,
                               division.device, division.timing_method.empty() ? "" : ", ",
                               division.timing_method));
  if (!rules.kernelbench) add_standings(document, division, rules);
  if (rules.by_wall)
    document.paragraph("Speedups are of the wall time, from a call to its completion.");
  if (division.device == "cpu")
    document.paragraph("These are CPU times: they say nothing of a GPU.", Ink::kCaution);
  if (rules.kernelbench) return add_levels(document, division, rules);
  for (const Board& board : division.boards) add_board(document, board, rules);
}

Document document_of(const Leaderboard& leaderboard) {
  Document document;
  if (!leaderboard.damaged.empty()) document.heading("Files that were left out", Ink::kBad);
  for (const std::string& damage : leaderboard.damaged) document.note(damage);
  for (const Division& division : leaderboard.divisions)
    add_division(document, division, leaderboard.rules);
  if (leaderboard.rules.require_own_kernel) {
    document.paragraph(
        fmt::format("{} for only calling PyTorch: {}.",
                    leaderboard.rules.kernelbench ? "Counted as not correct" : "Left out",
                    counted(leaderboard.only_pytorch, "submission")));
  }
  return document;
}

/// A row for each submission, with its author's standing.
std::string format_csv(const Leaderboard& leaderboard) {
  Csv csv{"device_name",
          "timing_method",
          "board",
          "in_standings",
          "rank",
          "tied",
          "author",
          "submission",
          "verdict",
          "speedup",
          "speedup_low",
          "speedup_high",
          "share_of_floor",
          "message",
          "record",
          "author_rank",
          "author_solved",
          "author_points",
          "author_prompts",
          "author_speedup",
          "weak",
          "problem",
          "submitted_at",
          "copy_of_author",
          "copy_of_submission",
          "copy_similarity",
          "rank_by",
          "wall_speedup",
          "platform",
          "platform_verdict",
          "share_of_roofline"};
  for (const Division& division : leaderboard.divisions) {
    std::map<std::string_view, const Standing*> standings;
    for (const Standing& one : division.standings) standings[one.author] = &one;
    for (const Board& board : division.boards) {
      for (const RankedResult& result : board.results) {
        csv.text(division.device_name).text(division.timing_method).text(board.name);
        csv.text(board.in_standings ? "true" : "false")
            .if_known(result.place.value_or(Rank()).rank);
        csv.text(result.place.value_or(Rank()).tied ? "true" : "false");
        csv.text(result.author).text(result.submission).text(verdict_name(result.verdict));
        csv.number(result.speedup).interval(result.speedup_ci).number(result.share_of_floor);
        csv.text(result.message).text(result.record);
        if (const Standing* one = standings[result.author]) {
          csv.number(one->place.rank).number(one->solved).number(one->points).number(one->prompts);
          csv.number(one->speedup);
        } else {
          csv.text("").text("").text("").text("").text("");
        }
        csv.text(result.weak ? "true" : "false").number(board.problem).text(result.submitted_at);
        if (const std::optional<CopyOf>& original = result.copy_of) {
          csv.text(original->author).text(original->submission).number(original->similarity);
        } else {
          csv.text("").text("").text("");
        }
        csv.text(leaderboard.rules.by_wall ? "wall" : "device").number(result.wall_speedup);
        if (result.platform) csv.text(result.platform->name).text(platform_verdict(result));
        csv.skip_to("share_of_roofline").number(result.share_of_roofline);
        csv.end_row();
      }
    }
  }
  return csv.finish();
}

}  // namespace

std::string render(const Leaderboard& leaderboard, Style style) {
  switch (style.format) {
    case Format::kJson:
      return format_json(leaderboard);
    case Format::kMarkdown:
      return document_of(leaderboard).markdown();
    case Format::kCsv:
      return leaderboard.rules.kernelbench ? format_levels_csv(leaderboard)
                                           : format_csv(leaderboard);
    case Format::kHtml:
      return web_page(format_json(leaderboard));
    default:
      return document_of(leaderboard).terminal(style.colour);
  }
}

}  // namespace kjudge
