#include "run/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

void add_once(std::vector<std::string>& list, const std::string& name) {
  if (std::ranges::count(list, name) == 0) list.push_back(name);
}

std::string find_suite(const std::vector<Config>& configs, const std::string& name) {
  std::vector<std::string> known;
  for (const Config& config : configs) {
    for (const std::string& suite : suite_names(config)) add_once(known, suite);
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
    throw UsageError(unknown_name("case", id, known) + " `kjudge list TASK` shows every case.");
  }
}

void change_case(const Task& task, const CaseOptions& options, Case& spec) {
  if (!options.shape.empty()) spec.shape = parse_shape(options.shape);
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
  if (options.ids.empty() && options.shape.empty()) {
    throw UsageError("--param and --distribution describe one case; add --shape or --case");
  }
  if (selections.size() != 1 || options.ids.size() > 1) {
    throw UsageError("--shape, --param and --distribution describe one case; name one task");
  }
  Config& config = selections.front().config;
  if (options.ids.empty()) {
    config.cases = {Case()};
    config.cases[0].params = default_params(*config.task);
    config.cases[0].dtype = parse_dtype(options.dtype);
  }
  change_case(*config.task, options, config.cases.front());
}

}  // namespace

std::vector<Config> load_configs(const CaseOptions& options) {
  const kj_dtype dtype = parse_dtype(options.dtype);
  std::vector<const Task*> named;
  for (const std::string& name : options.tasks) named.push_back(&find_task(name));
  std::vector<Config> configs;
  for (const std::string& path : options.configs) {
    configs.push_back(load_config(path, dtype));
    if (!named.empty() && std::ranges::count(named, configs.back().task) == 0) {
      throw UsageError(fmt::format("{} is a config for {}, but the command names {}",
                                   printable(path), configs.back().task->name,
                                   join(options.tasks, ", ")));
    }
  }
  if (named.empty() && configs.empty()) {
    for (const Task& task : all_tasks()) named.push_back(&task);
  }
  for (const Task* task : named) {
    if (std::ranges::count(configs, task, &Config::task) == 0)
      configs.push_back(builtin_config(*task, dtype));
  }
  return configs;
}

std::vector<Selection> select_cases(const std::vector<Config>& configs, const CaseOptions& options,
                                    const std::string& default_suite) {
  const bool changed =
      !options.shape.empty() || !options.params.empty() || !options.distribution.empty();
  const bool custom = changed || !options.ids.empty();
  std::string suite = custom ? "" : default_suite;
  if (!options.suite.empty()) suite = find_suite(configs, options.suite);

  std::vector<Selection> selections;
  for (const Config& config : configs) {
    Selection selection{config, custom ? "custom" : suite};
    std::erase_if(selection.config.cases, [&](const Case& spec) { return !in_suite(spec, suite); });
    if (selection.config.cases.empty()) {
      throw UsageError(
          fmt::format("{} has no case in the suite {}; choose with --suite from: {}",
                      config.name == "builtin" ? config.task->name : printable(config.name),
                      in_quotes(suite), printable(join(suite_names(config), ", "))));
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

std::string task_argument(const Task& task) {
  if (task.folder.empty()) return task.name;
  return (task.folder.native().starts_with('-') ? "." / task.folder : task.folder) / "";
}

void add_task_folders(CaseOptions& options) {
  for (const std::string& folder : options.task_folders) add_task_folder(folder);
  for (std::string& word : options.tasks) {
    const bool is_name = word.find('/') == std::string::npos && task_named(word) != nullptr;
    if (!is_name && is_task_folder(word)) word = add_task_folder(word).name;
  }
}

}  // namespace kjudge
