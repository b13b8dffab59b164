#include "run/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <set>
#include <utility>

#include "formats/reference_sizes.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr const char* kWholeProblem =
    "a folder or --reference is the whole problem; name no task or other folder beside it";
constexpr const char* kNoContract =
    "a reference's inputs come from its get_inputs, so --shape, --param and --distribution do not "
    "apply; --set changes its constants";

void add_once(std::vector<std::string>& list, const std::string& name) {
  if (std::ranges::count(list, name) == 0) list.push_back(name);
}

std::string find_suite(const std::vector<Selection>& all, const std::string& name) {
  std::vector<std::string> known;
  for (const Selection& one : all) {
    for (const std::string& suite : suite_names(one.config)) add_once(known, suite);
  }
  return known[find_name("suite", name, known)];
}

bool in_suite(const Case& spec, const std::string& suite) {
  return suite.empty() || std::ranges::count(spec.suites, fold_name(suite), fold_name) != 0;
}

void check_ids(const std::vector<Selection>& selections, const CaseOptions& options) {
  std::vector<std::string> known;
  for (const Selection& selection : selections) {
    for (const Case& spec : selection.config.cases) known.push_back(spec.id);
  }
  for (const std::string& id : options.ids) {
    if (std::ranges::count(known, id) != 0) continue;
    const bool of_task = selections.front().problem->contract.has_value();
    throw UsageError(unknown_name("case", id, known) +
                     (of_task ? "\n`kjudge list TASK` shows every case." : ""));
  }
}

void change_case(const Task& task, const CaseOptions& options, Case& spec) {
  if (!options.distribution.empty()) spec.distribution = parse_distribution(options.distribution);
  std::set<size_t> given;
  for (const std::string& setting : options.params) {
    const size_t equals = setting.find('=');
    const auto value =
        equals == std::string::npos ? std::nullopt : parse_number(setting.substr(equals + 1));
    if (!value) throw UsageError(fmt::format("--param {}: write NAME=NUMBER", in_quotes(setting)));
    const size_t index = find_parameter(task, setting.substr(0, equals));
    if (!given.insert(index).second) {
      throw UsageError(fmt::format("--param {} is repeated", task.parameters[index].name));
    }
    spec.params[index] = *value;
  }
  case_geometry(task, spec);
  spec.id = describe_case(task, spec);
}

/// --shape alone makes a new case. With --case it changes that one, which keeps its other settings.
void change_the_case(std::vector<Selection>& selections, const CaseOptions& options) {
  if (options.ids.empty() && options.shapes.empty()) {
    throw UsageError("--param and --distribution describe one case; add --shape or --case");
  }
  if (selections.size() != 1 || options.ids.size() > 1) {
    throw UsageError("--shape, --param and --distribution describe one case; name one task");
  }
  Config& config = selections.front().config;
  const std::optional<Task>& task = selections.front().problem->contract;
  if (!task) throw UsageError(kNoContract);
  if (options.ids.empty()) {
    config.cases = {Case()};
    config.cases[0].params = default_params(*task);
    config.cases[0].dtype = chosen_dtype(options).value_or(default_dtype(*task));
  }
  if (options.shapes.empty()) return change_case(*task, options, config.cases.front());
  if (options.shapes.size() > kMaxConfigCases)
    throw UsageError(fmt::format("there are more shapes than the limit of {}", kMaxConfigCases));
  const Case pattern = std::exchange(config.cases, {}).front();
  for (const std::string& shape : options.shapes) {
    Case spec = pattern;
    spec.shape = parse_shape(shape);
    change_case(*task, options, spec);
    if (std::ranges::count(config.cases, spec.id, &Case::id) > 0)
      throw UsageError(fmt::format("--shape {} is given twice", printable(shape)));
    config.cases.push_back(std::move(spec));
  }
}

/// A problem without a contract is judged alone, and on its own cases.
void check_alone(const RunOptions& options) {
  const CaseOptions& cases = options.cases;
  if (cases.tasks.size() > 1) throw UsageError(kWholeProblem);
  if (cases.changes_a_case()) throw UsageError(kNoContract);
}

/// A reference's config lists values of its constants, as --set does.
Selection configured_reference(const ProblemPtr& problem, const ModelSpec& model,
                               const CaseOptions& options) {
  if (!model.is_adjustable)
    throw UsageError(
        fmt::format("{} has its own cases, and takes no --config", printable(problem->name)));
  if (options.configs.size() > 1 || !options.set.empty())
    throw UsageError("give a reference's sizes in one --config, or with --set");
  const std::string& path = options.configs.front();
  return {problem,
          {.name = path,
           .sha256 = sha256(problem->config.sha256 + read_file(path, kMaxConfigBytes)),
           .cases = reference_cases(read_resized_workloads(model, problem->name, path), false)}};
}

/// A file was named without the flag that says what it is.
[[noreturn]] void refuse_file(const std::string& path, const RunOptions& options) {
  const std::string source = read_plain_file(path, kMaxSourceBytes).value_or("");
  const bool is_reference = is_python_file(path) &&
                            source.find("get_inputs") != std::string::npos &&
                            source.find("ModelNew") == std::string::npos;
  const char* flag = is_reference ? "--reference" : "--submission";
  throw UsageError(fmt::format("{} is not a task; write {}{} {}", in_quotes(path),
                               is_reference || !options.reference.empty() ? "" : "TASK ", flag,
                               shell_quote(path)));
}

/// A task's name wins over a folder of that name, which is then written with a slash.
ProblemPtr find_problem(const std::string& word, const RunOptions& options, Catalog& catalog) {
  if (device_for_source(word) || is_python_file(word)) refuse_file(word, options);
  if (word.find('/') == std::string::npos && catalog.named(word)) return catalog.named(word);
  std::optional<ProblemSpec> problem = read_problem(problem_query(options, word));
  if (!problem) return catalog.find(word);
  if (problem->contract) return catalog.add(std::move(*problem));
  return std::make_shared<const ProblemSpec>(std::move(*problem));
}

}  // namespace

std::optional<kj_dtype> chosen_dtype(const CaseOptions& options) {
  if (options.dtype.empty()) return std::nullopt;
  constexpr std::string_view kAsInPython = "torch.";
  const std::string_view name = options.dtype;
  return parse_dtype(name.starts_with(kAsInPython) ? name.substr(kAsInPython.size()) : name);
}

ProblemQuery problem_query(const RunOptions& options, const fs::path& path) {
  return {.path = path,
          .reference = options.reference,
          .mode = options.mode,
          .declared_only = options.declared_only,
          .non_finite = options.non_finite,
          .wants_entry = options.submissions.empty()};
}

std::vector<ProblemPtr> named_problems(const RunOptions& options, Catalog& catalog) {
  std::vector<ProblemPtr> named;
  for (const std::string& word : options.cases.tasks)
    named.push_back(find_problem(word, options, catalog));
  if (named.empty() && !options.reference.empty()) named = {find_problem("", options, catalog)};

  if (std::ranges::any_of(named, [](const ProblemPtr& one) { return !one->contract; })) {
    check_alone(options);
    return named;
  }
  if (!options.reference.empty()) throw UsageError(kWholeProblem);
  if (!options.mode.empty() || options.declared_only || options.non_finite)
    throw UsageError(
        "--mode, --declared-only and --non-finite apply to a folder or to --reference");
  // A folder that was named later may have replaced a built-in task that was named before it.
  for (ProblemPtr& task : named) task = catalog.find(task->name);
  return named;
}

std::vector<Selection> load_cases(std::vector<ProblemPtr> named, const CaseOptions& options,
                                  const Catalog& catalog) {
  const std::optional<kj_dtype> dtype = chosen_dtype(options);
  if (named.size() == 1 && !options.configs.empty()) {
    if (const std::optional<ModelSpec>& model = named.front()->model)
      return {configured_reference(named.front(), *model, options)};
  }
  std::vector<Selection> all;
  for (const std::string& path : options.configs) {
    ProblemPtr task;
    Config config = load_config(path, dtype, [&](std::string_view name) -> const Task& {
      task = catalog.find(name);
      return contract_of(*task);
    });
    if (!named.empty() && std::ranges::count(named, task) == 0) {
      throw UsageError(fmt::format("{} is a config for {}, but the command names {}",
                                   printable(path), task->name, join(options.tasks, ", ")));
    }
    all.push_back({task, std::move(config)});
  }
  if (named.empty() && all.empty()) {
    std::ranges::copy_if(catalog.tasks(), std::back_inserter(named), [&](const ProblemPtr& task) {
      return !dtype || std::ranges::count(contract_of(*task).dtypes, *dtype) > 0;
    });
    if (named.empty()) named = catalog.tasks();  // so that the first says which dtypes it takes
  }
  for (const ProblemPtr& problem : named) {
    if (std::ranges::count(all, problem, &Selection::problem) == 0)
      all.push_back({problem, own_config(*problem, dtype)});
  }
  return all;
}

std::vector<Selection> select_cases(const std::vector<Selection>& all, const CaseOptions& options,
                                    const std::string& default_suite) {
  if (all.size() == 1 && all.front().config.cases.empty()) return all;  // the checker lists them
  const bool changed = options.changes_a_case();
  const bool custom = changed || !options.ids.empty();
  std::string chosen = custom ? "" : default_suite;
  if (!options.suite.empty()) chosen = find_suite(all, options.suite);

  std::vector<Selection> selections;
  for (const Selection& whole : all) {
    const std::string& suite = whole.problem->suite.empty() ? chosen : whole.problem->suite;
    Selection selection{whole.problem, whole.config, custom ? "custom" : suite};
    std::erase_if(selection.config.cases, [&](const Case& spec) { return !in_suite(spec, suite); });
    if (selection.config.cases.empty()) {
      throw UsageError(fmt::format(
          "{} has no case in the suite {}; choose with --suite from: {}",
          whole.config.name == kOwnConfig ? whole.problem->name : printable(whole.config.name),
          in_quotes(suite), printable(join(suite_names(whole.config), ", "))));
    }
    selections.push_back(std::move(selection));
  }

  if (!options.ids.empty()) {
    check_ids(selections, options);
    for (Selection& selection : selections) {
      std::erase_if(selection.config.cases, [&](const Case& spec) {
        return std::ranges::count(options.ids, spec.id) == 0;
      });
    }
    std::erase_if(selections,
                  [](const Selection& selection) { return selection.config.cases.empty(); });
  }
  if (changed) change_the_case(selections, options);
  return selections;
}

}  // namespace kjudge
