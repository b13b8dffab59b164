// A record as Markdown, CSV and JUnit.
#include <fmt/core.h>

#include <algorithm>

#include "record/record_json.hpp"
#include "report/describe.hpp"
#include "report/leaderboard/leaderboard.hpp"
#include "report/scoreboard.hpp"
#include "report/writers/csv.hpp"
#include "report/writers/document.hpp"
#include "report/writers/formats.hpp"
#include "report/writers/junit.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

Document document_of(const Record& record) {
  constexpr int kMostFailures = 5;
  Document document;
  document.heading(describe_device(record));
  std::vector<Row> rows{{"task", "submission", "author", "verdict", "speedup", "floor"}};
  for (const Result& result : record.results) {
    rows.push_back({result.task, result.submission.name, result.submission.author,
                    verdict_cell(result), overall_speedup(result), overall_share_figure(result)});
  }
  document.table(std::move(rows), 4);
  for (const std::string& warning : run_warnings(record)) document.note(warning);
  for (const Result& result : record.results) {
    document.heading(result_title(result));
    if (is_weak(result)) document.note(weak_note(result));
    if (result.cases.empty()) {
      for (const std::string& line : split(result.message, '\n')) document.note(line);
      continue;
    }
    document.table(case_rows(result, /*every_case=*/false), 2);
    int failures = 0;
    for (const CaseResult& one : result.cases) {
      if (one.verdict != Verdict::kAccepted && ++failures <= kMostFailures)
        document.note(fmt::format("{} on {}: {}", verdict_name(one.verdict), one.id, one.message));
      for (const std::string& warning : one.warnings)
        document.note(fmt::format("Note on {}: {}", one.id, warning));
    }
  }
  return document;
}

std::string format_csv(const Record& record) {
  Csv csv{"device_name",    "task",        "submission",   "author",         "suite",
          "case",           "edge_check",  "dtype",        "verdict",        "message",
          "max_error",      "mean_error",  "time_us",      "baseline_us",    "floor_us",
          "speedup",        "speedup_low", "speedup_high", "share_of_floor", "elements_per_s",
          "bandwidth_gb_s", "weak"};
  for (const Result& result : record.results) {
    const auto open_row = [&]() -> Csv& {
      csv.text(record.environment.device_name).text(result.task).text(result.submission.name);
      return csv.text(result.submission.author).text(result.suite);
    };
    const auto close_row = [&] { csv.end_row_with(is_weak(result) ? "true" : "false"); };
    if (result.cases.empty()) {
      open_row().text("").text("").text("");
      csv.text(verdict_name(result.verdict)).text(result.message);
      close_row();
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
      close_row();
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
  switch (style.format) {
    case Format::kJson:
      return format_record(record);
    case Format::kMarkdown:
      return document_of(record).markdown();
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
      return render(build_leaderboard(summarize_results(record, ""), {.title = "Results"}), style);
    default: {
      Page page(style.colour);
      add_record(page, record);
      return page.text();
    }
  }
}

}  // namespace kjudge
