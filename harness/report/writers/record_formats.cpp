// A record as Markdown, CSV and JUnit.
#include <fmt/core.h>

#include <algorithm>

#include "record/record_json.hpp"
#include "report/describe.hpp"
#include "report/diagnosis.hpp"
#include "report/leaderboard/leaderboard.hpp"
#include "report/scoreboard.hpp"
#include "report/sweep_table.hpp"
#include "report/writers/csv.hpp"
#include "report/writers/document.hpp"
#include "report/writers/formats.hpp"
#include "report/writers/junit.hpp"
#include "report/writers/ranked_record.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

void add_diagnosis(Document& document, const Result& result, RankBy by) {
  if (std::vector<Row> rows = latency_rows(result, by == RankBy::kWall); !rows.empty()) {
    document.paragraph(kLatencyTitle);
    document.table(std::move(rows), 1);
  }
  KernelListing listing = list_kernels(result);
  if (!listing.summary.empty()) document.paragraph(listing.summary);
  if (!listing.rows.empty()) document.table(std::move(listing.rows), 2);
  for (const std::string& note : settings_notes(result)) document.note(note);
  for (const std::string& note : peak_notes(result)) document.note(note);
  if (result.platform) document.note(platform_note(result));
}

Document document_of(const Record& record, RankBy by) {
  constexpr int kMostFailures = 5;
  Document document;
  document.heading(describe_device(record));
  std::vector<Row> rows{{"task", "submission", "author", "verdict", "speedup", "floor"}};
  const bool with_wall = std::ranges::any_of(record.results, latency_disagrees);
  if (with_wall) rows[0].emplace_back("wall speedup");
  for (const Result& result : record.results) {
    rows.push_back({result.task, result.submission.name, result.submission.author,
                    verdict_cell(result), overall_speedup(result), overall_share_figure(result)});
    if (with_wall) rows.back().emplace_back(wall_speedup_figure(result));
  }
  document.table(std::move(rows), 4);
  for (const std::string& warning : run_warnings(record)) document.note(warning);
  const bool on_gpu = record.environment.device == "cuda";
  for (const std::span<const Result> group : rankable_groups(record.results)) {
    SweepTable sweep = sweep_table(group, on_gpu, by);
    if (group.size() == 1 || (by != RankBy::kWall && sweep.rows.empty())) continue;
    document.heading(ranking_title(group.front(), by));
    document.table(ranking_rows(group, on_gpu, by), 4);
    if (sweep.rows.empty()) continue;
    document.heading(sweep.title);
    document.table(std::move(sweep.rows), 2);
    for (const std::string& note : sweep.notes) document.note(note);
  }
  for (const Result& result : record.results) {
    document.heading(result_title(result));
    if (is_weak(result)) document.note(weak_note(result));
    if (result.cases.empty()) {
      for (const std::string& line : split(result.message, '\n')) document.note(line);
      continue;
    }
    document.table(case_rows(result, /*every_case=*/false), 2);
    add_diagnosis(document, result, by);
    int failures = 0;
    for (const auto& [first, ids] : unaccepted_cases(result)) {
      if (++failures > kMostFailures) break;
      document.note(fmt::format("{} on {}: {}", verdict_name(first->verdict), ids, first->message));
    }
    for (const CaseResult& one : result.cases) {
      for (const std::string& warning : one.warnings)
        document.note(fmt::format("Note on {}: {}", one.id, warning));
    }
  }
  return document;
}

std::string_view truth_text(std::optional<bool> value) {
  if (!value) return "";
  return *value ? "true" : "false";
}

/// The columns from `weak` on. `one` is null for a result without cases.
void end_csv_row(Csv& csv, const Result& result, const CaseResult* one) {
  csv.skip_to("weak").text(truth_text(is_weak(result))).text(result.baseline.value_or(""));
  csv.text(truth_text(result.backward == true)).text(result.platform ? result.platform->name : "");
  if (one == nullptr) return csv.end_row();
  std::vector<std::string> settings;
  if (one->settings) {
    for (const auto& [name, value] : *one->settings)
      settings.push_back(fmt::format("{}={}", name, value));
  }
  csv.text(truth_text(one->platform_passes)).text(join(settings, " ")).number(one->flops);
  if (const std::optional<Timing>& timing = one->timing) {
    csv.text(timing->flop_type.value_or("")).number(timing->tflop_s).number(timing->peak_tflop_s);
    csv.number(timing->compute_floor_us).text(timing->bound_by.value_or(""));
    csv.number(timing->roofline_us).number(timing->share_of_roofline);
    csv.number(timing->wall_us).number(timing->baseline_wall_us).number(timing->wall_speedup);
    csv.interval(timing->wall_speedup_ci);
    if (const auto& trace = timing->kernel_trace; trace && trace->missing.empty()) {
      csv.number(static_cast<double>(trace->launches)).number(trace->own_share);
      csv.if_known(static_cast<double>(trace->peak_memory_bytes.value_or(0)));
    }
  }
  csv.end_row();
}

std::string format_csv(const Record& record) {
  Csv csv{"device_name",
          "task",
          "submission",
          "author",
          "suite",
          "case",
          "edge_check",
          "dtype",
          "verdict",
          "message",
          "max_error",
          "mean_error",
          "time_us",
          "baseline_us",
          "floor_us",
          "speedup",
          "speedup_low",
          "speedup_high",
          "share_of_floor",
          "elements_per_s",
          "bandwidth_gb_s",
          "weak",
          "baseline",
          "backward",
          "platform",
          "platform_passes",
          "settings",
          "flops",
          "flop_type",
          "tflop_s",
          "peak_tflop_s",
          "compute_floor_us",
          "bound_by",
          "roofline_us",
          "share_of_roofline",
          "wall_us",
          "baseline_wall_us",
          "wall_speedup",
          "wall_speedup_low",
          "wall_speedup_high",
          "launches",
          "own_share",
          "peak_memory_bytes"};
  for (const Result& result : record.results) {
    const auto open_row = [&]() -> Csv& {
      csv.text(record.environment.device_name).text(result.task).text(result.submission.name);
      return csv.text(result.submission.author).text(result.suite);
    };
    if (result.cases.empty()) {
      open_row().text("").text("").text("");
      csv.text(verdict_name(result.verdict)).text(result.message);
      end_csv_row(csv, result, nullptr);
    }
    for (const CaseResult& one : result.cases) {
      open_row().text(one.id).text(one.edge_check ? "true" : "false").text(one.dtype);
      csv.text(verdict_name(one.verdict)).text(one.message);
      csv.number(one.errors ? std::optional(one.errors->max_error) : std::nullopt);
      csv.number(one.errors ? std::optional(one.errors->mean_error) : std::nullopt);
      if (const std::optional<Timing>& timing = one.timing) {
        csv.number(timing->time_us).number(timing->baseline_us).if_known(timing->floor_us);
        csv.number(timing->speedup).interval(timing->speedup_ci).if_known(timing->share_of_floor);
        csv.if_known(timing->elements_per_s).if_known(timing->bandwidth_gb_s);
      }
      end_csv_row(csv, result, &one);
    }
  }
  return csv.finish();
}

JunitCase junit_case(const std::string& name, Verdict verdict, const std::string& details) {
  using State = JunitCase::State;
  JunitCase one{.name = name, .type = std::string(verdict_name(verdict)), .details = details};
  if (verdict == Verdict::kSkipped) one.state = State::kSkipped;
  if (is_failure(verdict))
    one.state = verdict == Verdict::kJudgeError ? State::kError : State::kFailure;
  return one;
}

JunitSuite junit_suite(const Result& result) {
  JunitSuite suite{fmt::format("{}: {}", result.task, result.submission.name), {}};
  for (const CaseResult& one : result.cases) {
    std::string details =
        one.replay.empty() ? one.message : one.message + "\nReplay: " + one.replay;
    if (one.timing) {
      details = fmt::format("{} µs, {}", figure(one.timing->time_us),
                            speedup_figure(one.timing->speedup, one.timing->speedup_ci));
    }
    suite.cases.push_back(junit_case(one.id, one.verdict, details));
    if (one.timing) suite.cases.back().seconds = one.timing->time_us / 1e6;
  }
  if (is_weak(result))
    suite.cases.push_back(junit_case("weak problem", Verdict::kSkipped, weak_note(result)));
  // A submission that was not accepted must fail, also if no case did.
  const auto failed = [](const CaseResult& one) { return is_failure(one.verdict); };
  if (result.verdict != Verdict::kAccepted && std::ranges::none_of(result.cases, failed)) {
    suite.cases.push_back(junit_case("submission", result.verdict, result.message));
    if (result.verdict == Verdict::kSkipped) suite.cases.back().state = JunitCase::State::kError;
  }
  for (const std::string& id : result.not_run)
    suite.cases.push_back(junit_case(id, Verdict::kSkipped, "not run"));
  return suite;
}

}  // namespace

std::string render(const Record& record, Style style) {
  return render(record, style, RankBy::kDevice);
}

std::string render(const Record& record, Style style, RankBy by) {
  switch (style.format) {
    case Format::kJson:
      return format_record(record);
    case Format::kMarkdown:
      return document_of(record, by).markdown();
    case Format::kCsv:
      return format_csv(record);
    case Format::kJunit: {
      std::vector<JunitSuite> suites(record.results.size());
      std::ranges::transform(record.results, suites.begin(), junit_suite);
      return format_junit(suites);
    }
    case Format::kGbench:
      return format_gbench(record);
    case Format::kHtml:
      return render(build_leaderboard(summarize_results(record, ""),
                                      {.title = "Results", .by_wall = by == RankBy::kWall}),
                    style);
    default: {
      Page page(style.colour);
      add_record(page, record, by);
      return page.text();
    }
  }
}

}  // namespace kjudge
