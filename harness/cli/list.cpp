// kjudge list: the tasks, their formulas and their cases.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "run/selection.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

void add_contract(Page& page, const Task& task) {
  page.paragraph(task.name, 0, Ink::kBold);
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

}  // namespace

int list_command(const Options& options) {
  const CaseOptions& cases = options.cases;
  const bool overview = cases.tasks.empty() && cases.configs.empty() && cases.suite.empty();
  Page page = new_page();
  Catalog catalog(cases.task_folders);
  const std::vector<Selection> all = load_cases(named_problems(options, catalog), cases, catalog);
  for (const Selection& selection : select_cases(all, cases, "")) {
    const Task& task = contract_of(*selection.problem);
    if (!page.text().empty()) page.blank();
    add_contract(page, task);
    if (overview) {
      add_overview(page, selection.config);
    } else {
      add_every_case(page, task, selection.config);
    }
  }
  print(page);
  return kExitOk;
}

}  // namespace kjudge
