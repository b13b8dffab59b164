#include "report/scoreboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/describe.hpp"
#include "report/ranking.hpp"
#include "support/shape_text.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// More failures than this are counted, and left to the record.
constexpr size_t kMostFailuresShown = 5;

Row case_row(const CaseResult& one) {
  Row row{one.id, verdict_cell(one.verdict)};
  row.emplace_back(one.errors ? error_figure(one.errors->max_error) : "");
  row.emplace_back(one.errors ? error_figure(one.errors->mean_error) : "");
  if (!one.timing) return row;
  const Timing& timing = *one.timing;
  row.insert(row.end(), {figure(timing.baseline_us), figure(timing.time_us),
                         speedup_figure(timing.speedup, timing.speedup_ci),
                         figure(timing.elements_per_s / 1e9), figure(timing.bandwidth_gb_s),
                         percent(timing.share_of_floor)});
  return row;
}

void add_details(Page& page, const CaseResult& one) {
  constexpr size_t kPrintedLines = 6;
  if (one.mismatch && one.mismatch->smallest_shape) {
    page.paragraph("Smallest failing shape found: " + format_shape(*one.mismatch->smallest_shape),
                   4);
  }
  const std::vector<std::string> lines = split(trim(one.printed), '\n');
  if (!lines.empty()) page.paragraph("It printed:", 4);
  for (size_t i = lines.size() - std::min(lines.size(), kPrintedLines); i < lines.size(); ++i) {
    page.paragraph(shorten(lines[i], 2 * kPageWidth), 6);
  }
  if (!one.replay.empty()) page.command("Replay: " + one.replay, 4);
}

/// Lists the cases that were not accepted, gravest first, with details for the first of each
/// verdict.
void add_failures(Page& page, const Result& result) {
  std::vector<const CaseResult*> failures;
  for (const CaseResult& one : result.cases) {
    if (one.verdict != Verdict::kAccepted) failures.push_back(&one);
  }
  std::ranges::stable_sort(failures, std::greater(), &CaseResult::verdict);
  int64_t hidden = 0;
  for (size_t i = 0; i < failures.size(); ++i) {
    const CaseResult& one = *failures[i];
    const bool first_of_kind = i == 0 || failures[i - 1]->verdict != one.verdict;
    if (!first_of_kind && i >= kMostFailuresShown) {
      ++hidden;
      continue;
    }
    const Cell verdict = verdict_cell(one.verdict);
    page.paragraph(fmt::format("{} on {}", verdict.text, one.id), 2, verdict.ink);
    page.paragraph(one.message, 4);
    if (first_of_kind) add_details(page, one);
  }
  if (hidden > 0) page.paragraph(fmt::format("... and {} more, which --json keeps.", hidden), 2);
}

void add_notes(Page& page, const Result& result) {
  std::map<std::string, std::vector<std::string>> cases_by_warning;
  for (const CaseResult& one : result.cases) {
    for (const std::string& warning : one.warnings) cases_by_warning[warning].push_back(one.id);
  }
  for (const auto& [warning, ids] : cases_by_warning) {
    page.paragraph(fmt::format("Note on {}: {}", join(ids, ", "), warning), 2, Ink::kCaution);
  }
  if (result.own_kernel == false) {
    page.paragraph("It launched no kernel of its own, and only called PyTorch.", 2, Ink::kCaution);
  }
  if (result.allclose) {
    page.paragraph(
        fmt::format("The contest's allclose would {} it.", *result.allclose ? "pass" : "fail"), 2);
  }
  if (!result.not_run.empty() && !result.cases.empty()) {
    page.paragraph(
        fmt::format("Stopped with {} not run.", counted(std::ssize(result.not_run), "case")), 2);
  }
}

}  // namespace

std::vector<Row> case_rows(const Result& result, bool every_case) {
  std::vector<Row> rows{{"case", "verdict", "max err", "mean err"}};
  if (std::ranges::any_of(result.cases, [](const auto& one) { return one.timing.has_value(); })) {
    rows[0].insert(rows[0].end(), {"base µs", "kernel µs", "speedup", "Gelem/s", "GB/s", "floor"});
  }
  std::map<Verdict, int64_t> checks;
  for (const CaseResult& one : result.cases) {
    if (one.edge_check && !every_case) ++checks[one.verdict];
  }
  for (const auto& [verdict, count] : checks) {
    rows.push_back({counted(count, "edge check"), verdict_cell(verdict)});
  }
  for (const CaseResult& one : result.cases) {
    if (!one.edge_check || every_case) rows.push_back(case_row(one));
  }
  return rows;
}

void add_heading(Page& page, const Record& record) {
  const Environment& machine = record.environment;
  const bool timed = record.timing_method != "none";
  if (record.run_id.empty()) {  // the least record has no driver, cores or seed
    page.paragraph(describe_device(record));
  } else if (machine.device == "cuda") {
    page.paragraph(
        fmt::format("{}, driver {}, seed {}", machine.device_name, machine.driver, record.seed));
    if (timed) page.paragraph("Times are trimmed means of CUDA events, from a cold L2.");
  } else {
    page.paragraph(fmt::format("cpu device: {}, {}, seed {}", machine.device_name,
                               counted(machine.processors, "core"), record.seed));
    if (timed) page.paragraph("These are CPU times: they say nothing of a GPU.", 0, Ink::kCaution);
  }
}

void add_result(Page& page, const Result& result, bool every_case) {
  page.blank();
  page.paragraph(result_title(result), 0, Ink::kBold);
  if (!result.cases.empty()) page.table(case_rows(result, every_case), 2);
  add_failures(page, result);
  add_notes(page, result);
  if (is_weak(result)) {
    page.paragraph(weak_note(result), 2, Ink::kCaution);
  } else if (result.cases.empty()) {
    page.paragraph(result.message, 2);
  }
  Cell last = verdict_cell(result);
  if (result.speedup) {
    last.text += fmt::format(": geometric mean {}, {} of the floor", overall_speedup(result),
                             overall_share_figure(result));
  }
  page.paragraph(fmt::format("{} {}", result.task, last.text), 0, last.ink);
}

void add_ranking(Page& page, std::span<const Result> results, bool on_gpu) {
  constexpr size_t kNameWidth = 32;
  constexpr size_t kAuthorWidth = 16;
  page.blank();
  page.paragraph(fmt::format("{}: ranking, suite {}", results.front().task, results.front().suite),
                 0, Ink::kBold);
  std::vector<Row> rows{{"rank", "submission", "author", "verdict", "speedup", "floor"}};
  bool any_tie = false;
  for (const auto& [result, place] : rank_results(results)) {
    any_tie = any_tie || (place && place->tied);
    rows.push_back({rank_text(place), shorten(printable(result->submission.name), kNameWidth),
                    shorten(printable(result->submission.author), kAuthorWidth),
                    verdict_cell(*result), overall_speedup(*result),
                    overall_share_figure(*result)});
  }
  page.table(rows, 4);
  for (const Result& result : results) {
    const auto unheld = [](const CaseResult& one) { return one.timing && !one.timing->held; };
    if (!on_gpu || !result.speedup || std::ranges::none_of(result.cases, unheld)) continue;
    page.paragraph(result.submission.name +
                   " waits for the GPU, so it and its baseline were timed unheld.");
  }
  if (any_tie) page.paragraph("= marks a tie: the difference is within noise.");
}

void add_record(Page& page, const Record& record) {
  add_heading(page, record);
  const std::span results(record.results);
  size_t first = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    add_result(page, results[i], /*every_case=*/record.timing_method == "none");
    if (i + 1 < results.size() && results[i + 1].task == results[i].task &&
        results[i + 1].config == results[i].config && results[i + 1].suite == results[i].suite) {
      continue;
    }
    if (i > first)
      add_ranking(page, results.subspan(first, i + 1 - first), record.environment.device == "cuda");
    first = i + 1;
  }
  add_summary(page, record);
}

void add_summary(Page& page, const Record& record) {
  constexpr size_t kNameWidth = 32;
  if (!record.results.empty() && record.results.front().task != record.results.back().task) {
    std::vector<Row> rows{{"task", "submission", "verdict"}};
    if (record.timing_method != "none") rows[0].insert(rows[0].end(), {"speedup", "floor"});
    for (const Result& result : record.results) {
      rows.push_back({result.task, shorten(printable(result.submission.name), kNameWidth),
                      verdict_cell(result), overall_speedup(result), overall_share_figure(result)});
    }
    page.blank();
    page.table(rows, 3);
  }
  for (const std::string& warning : run_warnings(record)) {
    page.blank();
    page.paragraph(warning, 0, Ink::kCaution);
  }
}

}  // namespace kjudge
