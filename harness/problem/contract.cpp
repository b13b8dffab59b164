#include "problem/contract.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "problem/case.hpp"
#include "problem/json_values.hpp"
#include "problem/size_rule.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

constexpr int kContractVersion = 1;

struct TensorRule {
  std::string name;
  std::vector<std::string> sizes;
};

/// Turns a case's shape into its tensors.
struct ShapeRules {
  std::vector<std::string> axes;
  std::map<std::string, size_t> whole_params;  ///< with their positions
  std::vector<TensorRule> inputs;
  std::vector<TensorRule> outputs;
  size_t line_axis = 0;  ///< of the first input

  NamedSizes named(const Shape& shape, const Params& params) const {
    NamedSizes sizes;
    for (size_t i = 0; i < axes.size(); ++i) sizes[axes[i]] = shape.at(i);
    for (const auto& [name, at] : whole_params) sizes[name] = static_cast<int64_t>(params.at(at));
    return sizes;
  }

  Geometry operator()(const Shape& shape, const Params& params, kj_dtype dtype) const {
    const NamedSizes sizes = named(shape, params);
    const auto specs = [&](const std::vector<TensorRule>& rules) {
      std::vector<TensorSpec> tensors;
      for (const TensorRule& rule : rules) {
        TensorSpec& tensor = tensors.emplace_back(TensorSpec{rule.name, {}, dtype});
        for (const std::string& size : rule.sizes)
          tensor.shape.push_back(evaluate_size(size, sizes));
        check_sizes(tensor.shape);
      }
      return tensors;
    };
    Geometry geometry{{specs(inputs), specs(outputs)}, {}};
    const Shape& first = geometry.signature.inputs.front().shape;
    if (element_count(first) == 0) return geometry;
    geometry.lines.length = first[line_axis];
    for (size_t axis = line_axis + 1; axis < first.size(); ++axis)
      geometry.lines.stride *= first[axis];
    return geometry;
  }
};

const json& required(const json& object, const char* key) {
  if (const json* value = member(object, key)) return *value;
  throw UsageError(fmt::format("{} is missing", in_quotes(key)));
}

/// One that is absent is empty, if it may be.
json read_items(const json& object, const char* key, size_t least, size_t most) {
  if (least == 0 && member(object, key) == nullptr) return json::array();
  const json& list = required(object, key);
  if (!list.is_array() || list.size() < least || list.size() > most)
    wrong_kind(in_quotes(key), list, fmt::format("a list of {} to {} items", least, most));
  return list;
}

std::string read_identifier(const json& value, std::string_view what,
                            std::set<std::string>& taken) {
  std::string name = read_name(value, what);
  if (!is_identifier(name))
    wrong_kind(what, value, "ASCII letters, digits and _, with no digit first");
  if (!taken.insert(name).second)
    throw UsageError(fmt::format("the name {} is repeated", in_quotes(name)));
  return name;
}

Parameter read_parameter(const json& object, std::set<std::string>& taken) {
  check_keys(object, "a parameter", {"name", "default", "min", "max", "whole"});
  Parameter parameter{.name =
                          read_identifier(required(object, "name"), "a parameter's name", taken)};
  const auto number = [&](const char* key, double usual) {
    const json* value = member(object, key);
    return value == nullptr ? usual
                            : read_number(*value, fmt::format("the {} of {}", key, parameter.name));
  };
  if (const json* whole = member(object, "whole")) {
    if (!whole->is_boolean()) wrong_kind("\"whole\"", *whole, "true or false");
    parameter.whole = whole->get<bool>();
  }
  const double limit = parameter.whole ? double{INT32_MAX} : double{FLT_MAX};
  double least = number("min", -limit);
  double most = number("max", limit);
  if (parameter.whole) least = std::max(least, -limit), most = std::min(most, limit);
  parameter.requirement = fmt::format("a {}number from {:.10g} to {:.10g}",
                                      parameter.whole ? "whole " : "", least, most);
  parameter.valid = [least, most, whole = parameter.whole](double value) {
    return value >= least && value <= most && (!whole || value == std::floor(value));
  };
  parameter.default_value = number("default", NAN);
  if (!parameter.valid(parameter.default_value))
    throw UsageError(
        fmt::format("{} needs a \"default\" that is {}", parameter.name, parameter.requirement));
  return parameter;
}

std::vector<TensorRule> read_tensors(const json& root, const char* key, const NamedSizes& names,
                                     std::set<std::string>& taken) {
  constexpr size_t kMostTensors = 8;
  std::vector<TensorRule> rules;
  for (const json& object : read_items(root, key, 1, kMostTensors)) {
    check_keys(object, "a tensor", {"name", "shape"});
    TensorRule& rule = rules.emplace_back();
    rule.name = read_identifier(required(object, "name"), "a tensor's name", taken);
    for (const json& size : read_items(object, "shape", 1, kMaxRank)) {
      rule.sizes.push_back(size.is_number() ? std::to_string(read_size(size))
                                            : read_name(size, "a size"));
      check_size_rule(rule.sizes.back(), names);
    }
  }
  return rules;
}

std::string describe_tensors(const ShapeRules& rules) {
  std::vector<std::string> parts;
  for (const auto* list : {&rules.inputs, &rules.outputs}) {
    for (const TensorRule& rule : *list)
      parts.push_back(fmt::format("{} is [{}]", rule.name, join(rule.sizes, ", ")));
  }
  return join(parts, ", ");
}

void read_shape_rules(const json& root, Task& task) {
  constexpr size_t kMostParameters = 16;
  ShapeRules rules;
  std::set<std::string> taken;
  for (const json& axis : read_items(root, "axes", 1, kMaxRank))
    rules.axes.push_back(read_identifier(axis, "an axis", taken));
  for (const json& object : read_items(root, "params", 0, kMostParameters)) {
    const Parameter& parameter = task.parameters.emplace_back(read_parameter(object, taken));
    if (parameter.whole) rules.whole_params[parameter.name] = task.parameters.size() - 1;
  }
  const NamedSizes names = rules.named(Shape(rules.axes.size()), default_params(task));
  taken.clear();
  rules.inputs = read_tensors(root, "inputs", names, taken);
  rules.outputs = read_tensors(root, "outputs", names, taken);
  const std::vector<std::string>& first = rules.inputs.front().sizes;
  rules.line_axis = first.size() - 1;
  if (const json* line = member(root, "line"))
    rules.line_axis = find_name("size of the first input", read_name(*line, "\"line\""), first);

  task.tensors = describe_tensors(rules);
  task.axes = fmt::format("[{}]", join(rules.axes, ", "));
  task.min_rank = task.max_rank = rules.axes.size();
  task.geometry = rules;
}

Task read_contract(const json& root) {
  check_version(root, kContractVersion);
  check_keys(root, "the task",
             {"name", "formula", "axes", "params", "inputs", "outputs", "line", "dtypes",
              "outside_contract", "schema_version", "$schema"});
  std::set<std::string> taken;
  Task task{.name = read_identifier(required(root, "name"), "\"name\"", taken),
            .formula = printable(read_name(required(root, "formula"), "\"formula\""))};
  read_shape_rules(root, task);
  for (const json& name : read_items(root, "dtypes", 0, 3)) {
    task.dtypes.push_back(parse_dtype(read_name(name, "a dtype")));
    if (task.dtypes.back() > KJ_BFLOAT16)
      wrong_kind("a dtype", name, "float32, float16 or bfloat16");
  }
  if (task.dtypes.empty()) task.dtypes = {KJ_FLOAT32};
  for (const json& name : read_items(root, "outside_contract", 0, kDistributionNames.size()))
    task.outside_contract.push_back(parse_distribution(read_name(name, "a distribution")));
  return task;
}

}  // namespace

Task parse_contract(const std::string& text, const std::string& file_name) {
  constexpr size_t kMaxDepth = 8;
  const json root =
      parse_typed_json(text, kMaxDepth, [&](const JsonPath&) { return printable(file_name); });
  try {
    Task task = read_contract(root);
    task.contract = root.dump();
    return task;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(file_name), error.what()));
  }
}

}  // namespace kjudge
