#include "problem/task.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kjudge {

Params default_params(const Task& task) {
  Params params;
  for (const Parameter& parameter : task.parameters) params.push_back(parameter.default_value);
  return params;
}

kj_dtype default_dtype(const Task& task) {
  const bool takes_float32 = task.dtypes.empty() || std::ranges::count(task.dtypes, KJ_FLOAT32) > 0;
  return takes_float32 ? KJ_FLOAT32 : task.dtypes.front();
}

std::string describe_parameter(const Task& task, size_t index) {
  const Parameter& parameter = task.parameters.at(index);
  return fmt::format("params[{}] is {} (default {}): {}", index, parameter.name,
                     parameter.default_value, parameter.requirement);
}

}  // namespace kjudge
