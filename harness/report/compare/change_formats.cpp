// A comparison as a table, Markdown, CSV, JUnit and a web page.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/compare/changes.hpp"
#include "report/compare/conclusion.hpp"
#include "report/describe.hpp"
#include "report/writers/csv.hpp"
#include "report/writers/document.hpp"
#include "report/writers/formats.hpp"
#include "report/writers/junit.hpp"
#include "report/writers/web_page.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

Cell outcome_cell(Outcome outcome) {
  Ink ink = is_regression(outcome) ? Ink::kBad : Ink::kPlain;
  if (outcome == Outcome::kFaster || outcome == Outcome::kFixed) ink = Ink::kGood;
  if (outcome == Outcome::kInconclusive || outcome == Outcome::kStillFailing) ink = Ink::kCaution;
  return {std::string(outcome_name(outcome)), ink};
}

std::string ratio_text(const Change& change) {
  return change.ratio ? fmt::format("{:.3f}", *change.ratio) : "";
}

/// Rounded outwards.
std::string interval_text(const Change& change) {
  if (!change.ratio_ci) return "";
  const auto [low, high] = *change.ratio_ci;
  return fmt::format("{:.3f} to {:.3f}", std::floor(1000 * low) / 1000,
                     std::ceil(1000 * high) / 1000);
}

/// "slower: 1.052 of the old time (1.049 to 1.055)".
std::string sentence(const Change& change) {
  std::string name(outcome_name(change.outcome));
  if (!change.ratio) return name;
  return fmt::format("{}: {} of the old time ({})", name, ratio_text(change),
                     interval_text(change));
}

std::string task_title(const TaskChange& task) {
  if (!task.old_verdict || !task.new_verdict || task.old_submission == task.new_submission)
    return fmt::format("{}: {}", task.task,
                       task.new_verdict ? task.new_submission : task.old_submission);
  return fmt::format("{}: from {} to {}", task.task, task.old_submission, task.new_submission);
}

std::string verdict_text(std::optional<Verdict> verdict) {
  return verdict ? std::string(verdict_name(*verdict)) : "";
}

Cell time_cell(std::optional<double> time_us, std::optional<Verdict> verdict) {
  return time_us ? figure(*time_us) : verdict_text(verdict);
}

/// "2 slower, 1 newly failing", over the cases, and the tasks that have no case to show for it.
std::string tally(const Changes& changes) {
  std::array<int64_t, kOutcomeNames.size()> counts{};
  for (const TaskChange& task : changes.tasks) {
    for (const CaseChange& one : task.cases) ++counts.at(static_cast<size_t>(one.change.outcome));
    if (task.cases.empty()) ++counts.at(static_cast<size_t>(task.change.outcome));
  }
  std::vector<std::string> parts;
  for (size_t i = counts.size(); i-- > 0;) {
    if (counts.at(i) > 0) parts.push_back(fmt::format("{} {}", counts.at(i), kOutcomeNames.at(i)));
  }
  return parts.empty() ? "nothing to compare" : join(parts, ", ");
}

void add_task(Document& document, const TaskChange& task) {
  constexpr int64_t kMostUntimedRows = 5;
  document.heading(task_title(task) + (task.weak ? " (weak)" : ""));
  std::vector<Row> rows{{"case", "outcome", "old µs", "new µs", "ratio", "95% interval"}};
  std::map<Outcome, int64_t> untimed;
  for (const CaseChange& one : task.cases) {
    if (!one.old_us && !one.new_us && ++untimed[one.change.outcome] > kMostUntimedRows) continue;
    rows.push_back({one.id, outcome_cell(one.change.outcome),
                    time_cell(one.old_us, one.old_verdict), time_cell(one.new_us, one.new_verdict),
                    ratio_text(one.change), interval_text(one.change)});
  }
  for (const auto& [outcome, count] : untimed) {
    if (count > kMostUntimedRows)
      rows.push_back({counted(count - kMostUntimedRows, "more check"), outcome_cell(outcome)});
  }
  if (task.passed_checks > 0)
    rows.push_back({counted(task.passed_checks, "passed check"), outcome_cell(Outcome::kSame)});
  rows.push_back({task.change.ratio ? "geometric mean" : "in all",
                  outcome_cell(task.change.outcome),
                  task.change.ratio ? "" : verdict_text(task.old_verdict),
                  task.change.ratio ? "" : verdict_text(task.new_verdict), ratio_text(task.change),
                  interval_text(task.change)});
  document.table(std::move(rows), 2);
  if (task.message.empty()) return;
  const bool fixed = task.change.outcome == Outcome::kFixed;
  const std::vector<std::string> lines = split(task.message, '\n');
  // A compiler's first line often only names the function.
  for (size_t i = 0; i < std::min<size_t>(lines.size(), 3); ++i)
    document.note(fmt::format("{}: {}", fixed ? "Old" : "New", lines[i]));
}

Document document_of(const Changes& changes) {
  Document document;
  const Conclusion conclusion = conclusion_of(changes);
  document.heading(fmt::format("{}: {}", conclusion.words, tally(changes)), conclusion.ink);
  if (changes.overall.ratio) document.paragraph("Overall " + sentence(changes.overall) + ".");
  document.paragraph(fmt::format(
      "{}. Threshold {:g}%, {}.", changes.new_device, 100 * changes.threshold,
      changes.interleaved ? "interleaved in one run"
                          : fmt::format("with {:g}% allowed for drift", 100 * changes.drift)));
  for (const std::string& warning : changes.warnings) document.note(warning, Ink::kCaution);
  for (const TaskChange& task : changes.tasks) add_task(document, task);
  return document;
}

std::string format_csv(const Changes& changes) {
  Csv csv{"scope",       "task",    "old_submission", "new_submission", "case",
          "outcome",     "ratio",   "ratio_low",      "ratio_high",     "old_verdict",
          "new_verdict", "message", "old_us",         "new_us",         "weak"};
  const auto open_row = [&](const char* scope, const TaskChange& task, const std::string& id,
                            const Change& change) -> Csv& {
    csv.text(scope).text(task.task).text(task.old_submission).text(task.new_submission).text(id);
    return csv.text(outcome_name(change.outcome)).number(change.ratio).interval(change.ratio_ci);
  };
  const auto add_verdicts = [&](const auto& one) -> Csv& {
    return csv.text(verdict_text(one.old_verdict))
        .text(verdict_text(one.new_verdict))
        .text(one.message);
  };
  for (const TaskChange& task : changes.tasks) {
    const char* weak = task.weak ? "true" : "false";
    for (const CaseChange& one : task.cases) {
      open_row("case", task, one.id, one.change);
      add_verdicts(one).number(one.old_us).number(one.new_us).end_row_with(weak);
    }
    open_row("task", task, "", task.change);
    add_verdicts(task).end_row_with(weak);
  }
  open_row("overall", {}, "", changes.overall).end_row();
  return csv.finish();
}

JunitCase junit_case(const std::string& name, const Change& change, const std::string& message) {
  JunitCase one{.name = name,
                .type = std::string(outcome_name(change.outcome)),
                .details = sentence(change) + (message.empty() ? "" : ": " + message)};
  if (is_regression(change.outcome)) one.state = JunitCase::State::kFailure;
  if (change.outcome == Outcome::kStillFailing) one.state = JunitCase::State::kSkipped;
  return one;
}

std::vector<JunitSuite> junit_suites(const Changes& changes) {
  std::vector<JunitSuite> suites;
  for (const TaskChange& task : changes.tasks) {
    JunitSuite& suite = suites.emplace_back(JunitSuite{task_title(task), {}});
    for (const CaseChange& one : task.cases) {
      suite.cases.push_back(junit_case(one.id, one.change, one.message));
      suite.cases.back().seconds = one.new_us.value_or(0) / 1e6;
    }
    suite.cases.push_back(junit_case("all cases", task.change, task.message));
    if (task.weak) {
      suite.cases.push_back({.name = "weak problem",
                             .state = JunitCase::State::kSkipped,
                             .details = "The problem is weak, so its times are not compared."});
    }
  }
  suites.push_back({"overall", {junit_case("all tasks", changes.overall, "")}});
  return suites;
}

}  // namespace

std::string render(const Changes& changes, Style style) {
  switch (style.format) {
    case Format::kJson:
      return format_json(changes);
    case Format::kMarkdown:
      return document_of(changes).markdown();
    case Format::kCsv:
      return format_csv(changes);
    case Format::kJunit:
      return format_junit(junit_suites(changes));
    case Format::kHtml:
      return web_page(format_json(changes));
    default:
      return document_of(changes).terminal(style.colour);
  }
}

}  // namespace kjudge
