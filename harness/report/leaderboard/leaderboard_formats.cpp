// A leaderboard as a table, Markdown, CSV and a web page.
#include <fmt/core.h>

#include <algorithm>

#include "report/describe.hpp"
#include "report/leaderboard/leaderboard.hpp"
#include "report/writers/csv.hpp"
#include "report/writers/document.hpp"
#include "report/writers/formats.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kShortNameWidth = 24;

std::string short_name(const std::string& name) {
  return shorten(printable(name), kShortNameWidth);
}

void add_standings(Document& document, const Division& division, const LeaderboardRules& rules) {
  document.heading(fmt::format("{}: {} ({}{}{})", rules.title, division.device_name,
                               division.device, division.timing_method.empty() ? "" : ", ",
                               division.timing_method));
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
      "In order of {}. An = marks a tie within noise.",
      rules.by_speed ? "mean speedup" : "problems solved, points, prompts, and then mean speedup"));
  if (division.device == "cpu")
    document.paragraph("These are CPU times: they say nothing of a GPU.", Ink::kCaution);
}

void add_board(Document& document, const Board& board) {
  document.heading(fmt::format("{}: {}, {}{}", board.name, counted(board.key.timed_cases, "case"),
                               counted(board.key.edge_checks, "edge check"),
                               board.in_standings ? "" : ", not in the standings"));
  std::vector<Row> rows{{"rank", "author", "submission", "verdict", "speedup", "floor"}};
  for (const RankedResult& result : board.results) {
    rows.push_back({rank_text(result.place), short_name(result.author),
                    shorten_start(printable(result.submission), kShortNameWidth),
                    verdict_cell(result.verdict, result.weak), overall_speedup(result),
                    percent(result.share_of_floor.value_or(0))});
  }
  document.table(std::move(rows), 4);
  if (std::ranges::any_of(board.results, &RankedResult::weak)) {
    document.paragraph(
        "A trivial answer is right for a weak problem, so a weak result counts as solved but has "
        "no speedup.");
  }
}

Document document_of(const Leaderboard& leaderboard) {
  Document document;
  if (!leaderboard.damaged.empty()) document.heading("Files that were left out", Ink::kBad);
  for (const std::string& damage : leaderboard.damaged) document.note(damage);
  for (const Division& division : leaderboard.divisions) {
    add_standings(document, division, leaderboard.rules);
    for (const Board& board : division.boards) add_board(document, board);
  }
  return document;
}

/// A row for each submission, with its author's standing.
std::string format_csv(const Leaderboard& leaderboard) {
  Csv csv{"device_name", "timing_method", "board",          "in_standings",   "rank",
          "tied",        "author",        "submission",     "verdict",        "speedup",
          "speedup_low", "speedup_high",  "share_of_floor", "message",        "record",
          "author_rank", "author_solved", "author_points",  "author_prompts", "author_speedup",
          "weak"};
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
        }
        csv.end_row_with(result.weak ? "true" : "false");
      }
    }
  }
  return csv.finish();
}

std::string page_file(const char* name) {
  const fs::path path = home_folder() / "page" / name;
  if (std::optional<std::string> text = try_read_file(path)) return std::move(*text);
  throw MachineError(fmt::format("{} is missing; build again", path.string()));
}

/// The page holds the JSON, and its script sets every piece of that as text.
std::string format_html(const Leaderboard& leaderboard) {
  constexpr std::string_view kOpen = "{{";
  constexpr std::string_view kClose = "}}";
  const std::string frame = page_file("page.html");
  std::string page;
  size_t done = 0;
  for (size_t at = 0; (at = frame.find(kOpen, done)) != std::string::npos;) {
    const size_t end = frame.find(kClose, at);
    const std::string name = frame.substr(at + kOpen.size(), end - at - kOpen.size());
    page.append(frame, done, at - done);
    done = end + kClose.size();
    if (name != "data") {
      page += page_file(name.c_str());
      continue;
    }
    // Without a < nothing can end the script element, or open a comment in it.
    for (const char letter : format_json(leaderboard)) {
      if (letter == '<') {
        page += "\\u003c";
      } else {
        page += letter;
      }
    }
  }
  page.append(frame, done);
  return page;
}

}  // namespace

std::string render(const Leaderboard& leaderboard, Style style) {
  switch (style.format) {
    case Format::kJson:
      return format_json(leaderboard);
    case Format::kMarkdown:
      return document_of(leaderboard).markdown();
    case Format::kCsv:
      return format_csv(leaderboard);
    case Format::kHtml:
      return format_html(leaderboard);
    default:
      return document_of(leaderboard).terminal(style.colour);
  }
}

}  // namespace kjudge
