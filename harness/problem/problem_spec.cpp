#include "problem/problem_spec.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

const ModuleSpec* ProblemSpec::module(std::string_view role, std::string_view device) const {
  for (const ModuleSpec& one : modules) {
    if (one.role == role && one.device == device) return &one;
  }
  return nullptr;
}

bool ProblemSpec::checks_in_python() const {
  return model || std::ranges::any_of(modules, &ModuleSpec::in_python);
}

const Task& contract_of(const ProblemSpec& problem) {
  if (problem.contract) return *problem.contract;
  throw UsageError(fmt::format("{} is no task: it has no task.json", printable(problem.name)));
}

Config own_config(const ProblemSpec& problem, std::optional<kj_dtype> dtype) {
  if (!problem.contract || problem.config_file.empty()) return problem.config;
  const Task& task = *problem.contract;
  if (dtype) check_dtype(task, *dtype);
  Config config = load_config(
      problem.config_file, dtype, [&](std::string_view name) -> auto& {
        if (fold_name(name) == fold_name(task.name)) return task;
        throw UsageError(
            fmt::format("it is a config for {}, but belongs to {}", printable(name), task.name));
      });
  config.name = kOwnConfig;
  return config;
}

}  // namespace kjudge
