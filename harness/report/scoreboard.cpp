#include "report/scoreboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/describe.hpp"
#include "report/diagnosis.hpp"
#include "report/sweep_table.hpp"
#include "support/shape_text.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// More failures than this are counted, and left to the record.
constexpr size_t kMostFailuresShown = 5;

/// Which of the columns about arithmetic a result's table has.
struct Columns {
  bool flops = false;  ///< a rate of operations, in place of that of elements
  bool tera = false;
  bool bound = false;
};

std::string short_name(const Result& result) {
  constexpr size_t kNameWidth = 32;
  const SubmissionRecord& submission = result.submission;
  return short_submission_name(submission.name, submission.macros.has_value(), kNameWidth);
}

Columns columns_of(const Result& result) {
  Columns columns;
  for (const CaseResult& one : result.cases) {
    if (!one.timing) continue;
    columns.flops |= one.timing->tflop_s.has_value();
    columns.tera |= one.timing->tflop_s >= 1;
    columns.bound |= one.timing->bound_by.has_value();
  }
  return columns;
}

Row case_row(const CaseResult& one, const Columns& columns) {
  Row row{one.id, verdict_cell(one.verdict)};
  row.emplace_back(one.errors ? error_figure(one.errors->max_error) : "");
  row.emplace_back(one.errors ? error_figure(one.errors->mean_error) : "");
  if (!one.timing) return row;
  const Timing& timing = *one.timing;
  const double rate = columns.flops ? timing.tflop_s.value_or(0) * (columns.tera ? 1 : 1e3)
                                    : timing.elements_per_s / 1e9;
  row.insert(row.end(), {figure(timing.baseline_us), figure(timing.time_us),
                         speedup_figure(timing.speedup, timing.speedup_ci), figure(rate),
                         figure(timing.bandwidth_gb_s), percent(binding_share(timing))});
  if (columns.bound) row.emplace_back(timing.bound_by.value_or(""));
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
  const std::vector<CaseGroup> failures = unaccepted_cases(result);
  int64_t hidden = 0;
  for (size_t i = 0; i < failures.size(); ++i) {
    const CaseResult& one = *failures[i].first;
    const bool first_of_kind = i == 0 || failures[i - 1].first->verdict != one.verdict;
    if (!first_of_kind && i >= kMostFailuresShown) {
      ++hidden;
      continue;
    }
    const Cell verdict = verdict_cell(one.verdict);
    page.paragraph(fmt::format("{} on {}", verdict.text, failures[i].ids), 2, verdict.ink);
    page.paragraph(one.message, 4);
    if (first_of_kind) add_details(page, one);
  }
  if (hidden > 0) page.paragraph(fmt::format("... and {} more, which --json keeps.", hidden), 2);
}

void add_diagnosis(Page& page, const Result& result, RankBy by) {
  for (const std::string& note : settings_notes(result)) page.paragraph(note, 2);
  for (const std::string& note : peak_notes(result)) page.paragraph(note, 2);
  if (const std::vector<Row> rows = latency_rows(result, by == RankBy::kWall); !rows.empty()) {
    page.paragraph(kLatencyTitle, 2);
    page.table(rows, 1);
  }
  const KernelListing listing = list_kernels(result);
  if (!listing.summary.empty()) page.paragraph(listing.summary, 2);
  page.table(listing.rows, 2);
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
  if (result.platform) {
    const bool differs = result.platform->passes != (result.verdict == Verdict::kAccepted);
    page.paragraph(platform_note(result), 2, differs ? Ink::kCaution : Ink::kPlain);
  } else if (result.allclose) {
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
  const Columns columns = columns_of(result);
  if (std::ranges::any_of(result.cases, [](const auto& one) { return one.timing.has_value(); })) {
    const char* flop_rate = columns.tera ? "TFLOP/s" : "GFLOP/s";
    rows[0].insert(rows[0].end(), {"base µs", "kernel µs", "speedup",
                                   columns.flops ? flop_rate : "Gelem/s", "GB/s", "floor"});
    if (columns.bound) rows[0].emplace_back("bound");
  }
  std::map<Verdict, int64_t> checks;
  for (const CaseResult& one : result.cases) {
    if (one.edge_check && !every_case) ++checks[one.verdict];
  }
  for (const auto& [verdict, count] : checks) {
    rows.push_back({counted(count, "edge check"), verdict_cell(verdict)});
  }
  for (const CaseResult& one : result.cases) {
    if (!one.edge_check || every_case) rows.push_back(case_row(one, columns));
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

void add_result(Page& page, const Result& result, bool every_case, RankBy by) {
  page.blank();
  page.paragraph(result_title(result), 0, Ink::kBold);
  if (!result.cases.empty()) page.table(case_rows(result, every_case), 2);
  add_diagnosis(page, result, by);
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
    if (latency_disagrees(result) || (by == RankBy::kWall && result.wall_speedup))
      last.text += fmt::format("; {} by the wall", wall_speedup_figure(result));
  }
  page.paragraph(fmt::format("{} {}", result.task, last.text), 0, last.ink);
}

std::string ranking_title(const Result& first, RankBy by) {
  return fmt::format("{}: ranking{}, suite {}", first.task,
                     by == RankBy::kWall ? " by wall time" : "", first.suite);
}

std::vector<Row> ranking_rows(std::span<const Result> results, bool on_gpu, RankBy by) {
  constexpr size_t kAuthorWidth = 16;
  const bool with_wall = by == RankBy::kWall || std::ranges::any_of(results, latency_disagrees);
  std::vector<Row> rows{{"rank", "submission", "author", "verdict", "speedup", "floor"}};
  if (with_wall) rows[0].emplace_back("wall speedup");
  for (const auto& [result, place] : rank_results(results, on_gpu, by)) {
    rows.push_back({rank_text(place), short_name(*result),
                    shorten(printable(result->submission.author), kAuthorWidth),
                    verdict_cell(*result), overall_speedup(*result),
                    overall_share_figure(*result)});
    if (with_wall) rows.back().emplace_back(wall_speedup_figure(*result));
  }
  return rows;
}

void add_ranking(Page& page, std::span<const Result> results, bool on_gpu, RankBy by) {
  page.blank();
  page.paragraph(ranking_title(results.front(), by), 0, Ink::kBold);
  const std::vector<Row> rows = ranking_rows(results, on_gpu, by);
  page.table(rows, 4);
  const auto lacks_wall = [](const Result& one) { return one.speedup && !one.wall_speedup; };
  if (by == RankBy::kWall && std::ranges::any_of(results, lacks_wall))
    page.paragraph("A result without wall times is not ranked.");
  for (const Result& result : results) {
    const auto unheld = [](const CaseResult& one) { return one.timing && !one.timing->held; };
    if (!on_gpu || !result.speedup || std::ranges::none_of(result.cases, unheld)) continue;
    page.paragraph(result.submission.name +
                   " waits for the GPU, so it and its baseline were timed unheld.");
  }
  const auto is_tied = [](const Row& row) { return row.front().text.ends_with('='); };
  if (std::ranges::any_of(rows, is_tied))
    page.paragraph("= marks a tie: the difference is within noise.");
  const SweepTable sweep = sweep_table(results, on_gpu, by);
  if (sweep.rows.empty()) return;
  page.blank();
  page.paragraph(sweep.title, 0, Ink::kBold);
  page.table(sweep.rows, 2);
  for (const std::string& note : sweep.notes) page.paragraph(note);
}

void add_record(Page& page, const Record& record, RankBy by) {
  add_heading(page, record);
  for (const std::span<const Result> group : rankable_groups(record.results)) {
    for (const Result& result : group)
      add_result(page, result, /*every_case=*/record.timing_method == "none", by);
    if (group.size() > 1) add_ranking(page, group, record.environment.device == "cuda", by);
  }
  add_summary(page, record);
}

void add_summary(Page& page, const Record& record) {
  if (!record.results.empty() && record.results.front().task != record.results.back().task) {
    std::vector<Row> rows{{"task", "submission", "verdict"}};
    if (record.timing_method != "none") rows[0].insert(rows[0].end(), {"speedup", "floor"});
    for (const Result& result : record.results) {
      rows.push_back({result.task, short_name(result), verdict_cell(result),
                      overall_speedup(result), overall_share_figure(result)});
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
