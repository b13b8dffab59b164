#include "tasks/task.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace kjudge {

const Task& find_task(std::string_view name) {
  std::vector<std::string> names;
  for (const Task& task : all_tasks()) names.push_back(task.name);
  return all_tasks()[find_name("task", name, names)];
}

Params default_params(const Task& task) {
  Params params;
  for (const Parameter& parameter : task.parameters) params.push_back(parameter.default_value);
  return params;
}

std::string describe_parameter(const Task& task, size_t index) {
  const Parameter& parameter = task.parameters.at(index);
  return fmt::format("params[{}] is {} (default {}): {}", index, parameter.name,
                     parameter.default_value, parameter.requirement);
}

bool fits_float32(double value) {
  return value == 0 || (std::abs(value) >= FLT_MIN && std::abs(value) <= FLT_MAX);
}

}  // namespace kjudge
