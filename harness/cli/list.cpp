// kjudge list: the tasks, their formulas and their cases, or their statements.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/console_events.hpp"
#include "cli/report_options.hpp"
#include "contest/statements.hpp"
#include "formats/formats.hpp"
#include "formats/problem_set.hpp"
#include "report/statement_format.hpp"
#include "run/listed_cases.hpp"
#include "run/selection.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

void add_contract(Page& page, const std::string& name, const Task& task) {
  page.paragraph(name, 0, Ink::kBold);
  page.paragraph(task.formula, 2);
  page.paragraph(task.tensors, 2);
  for (size_t i = 0; i < task.parameters.size(); ++i)
    page.paragraph(describe_parameter(task, i), 2);
}

void add_overview(Page& page, const Config& config) {
  for (const std::string& suite : suite_names(config)) {
    std::vector<std::string> parts;
    int64_t checks = 0;
    for (const Case& spec : config.cases) {
      if (std::ranges::count(spec.suites, suite) == 0) continue;
      if (spec.timed) parts.push_back(spec.id);
      checks += spec.timed ? 0 : 1;
    }
    if (checks > 0) parts.push_back(counted(checks, "edge check"));
    page.paragraph(fmt::format("{:<8} {}", suite + ":", join(parts, ", ")), 2);
  }
}

void add_every_case(Page& page, const Task& task, const Config& config) {
  std::vector<Row> rows{{"case", "kind", "suites", "bytes moved"}};
  for (const Case& spec : config.cases) {
    const size_t bytes = case_geometry(task, spec).signature.bytes();
    rows.push_back({spec.id, spec.timed ? "timed" : "edge check", join(spec.suites, " "),
                    format_bytes(static_cast<double>(bytes))});
  }
  page.blank();
  page.table(rows, 3);
}

void add_reference(Page& page, const Statement& statement) {
  page.paragraph(statement.name, 0, Ink::kBold);
  page.paragraph("a PyTorch reference, which --format markdown shows", 2);
  std::vector<std::string> ids;
  for (const StatementCase& one : statement.cases) ids.push_back(one.id);
  if (statement.hidden_cases > 0) ids.push_back(counted(statement.hidden_cases, "hidden case"));
  page.paragraph("cases: " + join(ids, ", "), 2);
}

/// One row for each size. The judge's variants of its inputs are only counted.
void add_workloads(Page& page, const Selection& selection, const ModelSpec& model) {
  page.paragraph(selection.problem->name, 0, Ink::kBold);
  page.paragraph(model.takes_model_new ? "a PyTorch reference" : "a problem of " + model.platform,
                 2);
  const std::vector<Case>& cases = selection.config.cases;
  std::vector<Row> rows{{"case", "kind", "suites", "sizes"}};
  for (const Case& spec : cases) {
    if (spec.is_made_up()) continue;
    std::vector<std::string> sizes;
    for (const auto& [name, value] : spec.workload.settings)
      sizes.push_back(fmt::format("{}={}", name, value));
    rows.push_back({printable(spec.id), spec.timed ? "timed" : "check", join(spec.suites, " "),
                    printable(join(sizes, " "))});
  }
  page.blank();
  page.table(rows, 4);
  if (const int64_t variants = std::ranges::count_if(cases, &Case::is_made_up); variants > 0)
    page.paragraph(fmt::format("and {} on variants of those inputs", counted(variants, "check")),
                   2);
}

/// Nothing unless the one argument is a folder with problems below it, and is no problem itself.
std::optional<std::string> format_problem_set(const Options& options, Style style) {
  const std::vector<std::string>& words = options.cases.tasks;
  if (words.size() != 1 || !options.reference.empty()) return std::nullopt;
  const std::string& word = words.front();
  // A task's name wins over a folder of that name.
  const bool may_be_name = word.find('/') == std::string::npos;
  if (may_be_name &&
      (!options.batch.contest.empty() || Catalog(options.cases.task_folders).named(word)))
    return std::nullopt;
  const ProblemSet set = find_problem_set(word);
  if (set.size() < (is_known_by_its_files(word) ? 2 : 1)) return std::nullopt;
  std::vector<Row> rows{{"problem", "path"}};
  for (const ProblemSpec& problem : set.problems)
    rows.push_back({printable(problem.name), printable(problem.arguments.at(0))});
  for (const fs::path& file : set.level_files)
    rows.push_back({printable(file.stem().string()), "--reference " + printable(file.string())});
  Page page(style.colour);
  page.table(rows, 2);
  for (const std::string& reason : set.left_out) page.paragraph("left out: " + reason, 0);
  return page.text();
}

std::string format_list(std::vector<Selection> selections, const Contest& contest,
                        const Options& options, Style style) {
  const CaseOptions& cases = options.cases;
  const bool overview = cases.tasks.empty() && cases.configs.empty() && cases.suite.empty();
  Page page(style.colour);
  for (Selection& selection : selections) {
    if (!page.text().empty()) page.blank();
    if (!selection.problem->contract && !contest.problems.empty()) {
      add_reference(page, statement_of(selection, contest));
      continue;
    }
    if (const auto& model = selection.problem->model; model && !selection.problem->contract) {
      add_workloads(page, selection, *model);
      continue;
    }
    const Task& task = contract_of(*selection.problem);
    const size_t hidden =
        options.show_hidden ? 0 : std::erase_if(selection.config.cases, std::mem_fn(&Case::hidden));
    add_contract(page, selection.problem->name, task);
    if (overview) {
      add_overview(page, selection.config);
    } else {
      add_every_case(page, task, selection.config);
    }
    if (hidden > 0)
      page.paragraph("and " + counted(static_cast<int64_t>(hidden), "hidden case"), 2);
  }
  return page.text();
}

}  // namespace

int list_command(const Options& options) {
  const Destination destination(
      options, {Format::kJson, Format::kCsv, Format::kJunit, Format::kGbench, Format::kHtml});
  const CaseOptions& cases = options.cases;
  if (const auto overview = format_problem_set(options, destination.style())) {
    destination.write(*overview);
    return kExitOk;
  }
  const Contest contest = load_contest(options.batch.contest);
  Catalog catalog = contest.catalog(cases);
  std::vector<ProblemPtr> named;
  if (contest.problems.empty()) {
    named = named_problems(options, catalog);
  } else {
    for (const std::string& name : cases.tasks) named.push_back(catalog.find(name));
  }
  const bool as_statements = destination.style().format == Format::kMarkdown;
  const char* judged_suite = contest.device == "cpu" ? "quick" : "full";
  std::vector<Selection> selections =
      select_cases(load_cases(named, cases, catalog), cases, as_statements ? judged_suite : "");
  ConsoleEvents events;
  for (Selection& selection : selections)
    selection = with_listed_cases(std::move(selection), options, events);
  if (!as_statements) {
    destination.write(format_list(selections, contest, options, destination.style()));
    return kExitOk;
  }
  std::vector<Statement> statements;
  statements.reserve(selections.size());
  for (const Selection& selection : selections)
    statements.push_back(statement_of(selection, contest));
  destination.write(format_statements(cases.tasks.empty() ? contest.title : "", statements));
  return kExitOk;
}

}  // namespace kjudge
