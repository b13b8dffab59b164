#include "problem/contract.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "problem/case.hpp"
#include "problem/json_values.hpp"
#include "problem/parameter_json.hpp"
#include "problem/shape_rules.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

constexpr int kContractVersion = 1;
constexpr size_t kMostParameters = 16;
constexpr size_t kMostRequirements = 16;
constexpr size_t kMostTensors = 8;

/// Reads a list of `least` to `most` items. If `least` is 0, the key may be absent.
json read_items(const json& object, const char* key, size_t least, size_t most) {
  if (least == 0 && member(object, key) == nullptr) return json::array();
  const json& list = required(object, key);
  if (!list.is_array() || list.size() < least || list.size() > most) {
    wrong_kind(in_quotes(key), list,
               least == most ? fmt::format("a list of {} items", most)
                             : fmt::format("a list of {} to {} items", least, most));
  }
  return list;
}

void claim_name(const std::string& name, std::set<std::string>& taken) {
  if (!taken.insert(name).second)
    throw UsageError(fmt::format("the name {} is repeated", in_quotes(name)));
}

/// Takes -100.0 and "-100" too, as far as a double holds every whole number.
int64_t read_integer(const json& value, std::string_view what, kj_dtype dtype = KJ_INT64) {
  std::optional<int64_t> integer;
  if (!value.is_number_integer()) {
    const double number = read_number(value, what);
    if (number == std::floor(number) && std::abs(number) < 0x1p53)
      integer = static_cast<int64_t>(number);
  } else if (!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX) {
    integer = value.get<int64_t>();
  }
  if (!integer || (dtype == KJ_INT32 && !std::in_range<int32_t>(*integer)))
    wrong_kind(what, value, fmt::format("an integer that fits in {}", dtype_name(dtype)));
  return *integer;
}

/// Reads a formula in quotes, or a plain number.
std::string read_rule(const json& value, std::string_view what, RuleKind kind,
                      const NamedSizes& names) {
  if (value.is_number() && kind == RuleKind::kSize) return std::to_string(read_size(value));
  std::string rule =
      value.is_number() ? std::to_string(read_integer(value, what)) : read_name(value, what);
  check_rule(rule, kind, names);
  return rule;
}

/// Reads "axes" or a "shape". `read_item` reads each item but an opening "...".
SizeList read_size_list(const json& object, const char* key,
                        const std::function<std::string(const json&)>& read_item) {
  SizeList list;
  for (const json& item : read_items(object, key, 1, kMaxRank)) {
    if (!item.is_string() || trim(item.get_ref<const std::string&>()) != kLeadingAxes) {
      list.sizes.push_back(read_item(item));
    } else if (list.leading || !list.sizes.empty()) {
      throw UsageError(fmt::format("\"...\" may only come first in {}", in_quotes(key)));
    } else {
      list.leading = true;
    }
  }
  return list;
}

TensorRule read_tensor(const json& object, const NamedSizes& names) {
  TensorRule rule{.name = read_identifier(required(object, "name"), "a tensor's name")};
  rule.shape = read_size_list(object, "shape", [&](const json& size) {
    return read_rule(size, "a size", RuleKind::kSize, names);
  });
  if (rule.shape.leading && !names.contains(kLeadingAxes)) {
    throw UsageError(
        fmt::format(R"(the shape of {} opens with "...", so "axes" must too)", rule.name));
  }
  if (const json* dtype = member(object, "dtype")) {
    const std::string what = "the dtype of " + rule.name;
    rule.dtype = parse_dtype(read_name(*dtype, what));
    if (*rule.dtype > KJ_INT64)
      wrong_kind(what, *dtype, "float32, float16, bfloat16, int32 or int64");
  }
  return rule;
}

RangeRule read_range(const json& object, const TensorRule& input, const NamedSizes& names) {
  if (member(object, "range") == nullptr || member(object, "distribution") != nullptr) {
    throw UsageError(fmt::format(
        R"({} holds integers, so it needs a "range", like [0, "V"], and takes no "distribution")",
        input.name));
  }
  const json ends = read_items(object, "range", 2, 2);
  const std::string what = "an end of the range of " + input.name;
  RangeRule range{read_rule(ends[0], what, RuleKind::kInteger, names),
                  read_rule(ends[1], what, RuleKind::kInteger, names)};
  for (const json& value : read_items(object, "also", 0, IntegerRange::kMostExtraValues))
    range.also.push_back(read_integer(value, "a value in \"also\"", *input.dtype));
  return range;
}

TensorRule read_input(const json& object, const NamedSizes& names) {
  check_keys(object, "an input", {"name", "shape", "dtype", "distribution", "range", "also"});
  TensorRule rule = read_tensor(object, names);
  if (rule.dtype == KJ_INT32 || rule.dtype == KJ_INT64) {
    rule.range = read_range(object, rule, names);
  } else if (member(object, "range") != nullptr || member(object, "also") != nullptr) {
    throw UsageError(fmt::format(
        R"("range" and "also" are for integers; give {} a "dtype" of int32 or int64)", rule.name));
  } else if (const json* name = member(object, "distribution")) {
    rule.distribution = parse_distribution(read_name(*name, "the distribution of " + rule.name));
  }
  return rule;
}

void read_tensors(const json& root, const NamedSizes& names, ShapeRules& rules) {
  std::set<std::string> taken;
  for (const json& object : read_items(root, "inputs", 1, kMostTensors))
    claim_name(rules.inputs.emplace_back(read_input(object, names)).name, taken);
  for (const json& object : read_items(root, "outputs", 1, kMostTensors)) {
    check_keys(object, "an output", {"name", "shape", "dtype"});
    claim_name(rules.outputs.emplace_back(read_tensor(object, names)).name, taken);
  }
}

Requirement read_requirement(const json& item, const NamedSizes& names) {
  if (!item.is_object()) return {read_rule(item, "a condition", RuleKind::kCondition, names)};
  check_keys(item, "a requirement", {"condition", "message"});
  Requirement requirement{
      read_rule(required(item, "condition"), "a condition", RuleKind::kCondition, names)};
  if (const json* message = member(item, "message")) {
    requirement.message = printable(read_name(*message, "\"message\""));
    fill_in_sizes(requirement.message, names);  // refuses an unknown name now, not at a bad case
  }
  return requirement;
}

void read_line(const json& line, const NamedSizes& names, ShapeRules& rules) {
  if (!line.is_object()) {
    const std::vector<std::string>& sizes = rules.inputs.front().shape.sizes;
    const size_t axis = find_name("size of the first input", read_name(line, "\"line\""), sizes);
    rules.axes_after_line = sizes.size() - 1 - axis;
    return;
  }
  check_keys(line, "\"line\"", {"length", "stride"});
  const json* stride = member(line, "stride");
  rules.line = LineRule{
      read_rule(required(line, "length"), "a line's length", RuleKind::kSize, names),
      stride == nullptr ? "1" : read_rule(*stride, "a line's stride", RuleKind::kSize, names)};
}

void read_shape_rules(const json& root, Task& task) {
  ShapeRules rules;
  std::set<std::string> taken;
  rules.axes = read_size_list(root, "axes",
                              [](const json& axis) { return read_identifier(axis, "an axis"); });
  for (const std::string& axis : rules.axes.sizes) claim_name(axis, taken);
  for (const json& object : read_items(root, "params", 0, kMostParameters)) {
    const Parameter& parameter = task.parameters.emplace_back(read_parameter(object));
    claim_name(parameter.name, taken);
    if (parameter.whole) rules.whole_params[parameter.name] = task.parameters.size() - 1;
  }
  const NamedSizes names = rules.named(Shape(rules.axes.sizes.size()), default_params(task));
  read_tensors(root, names, rules);
  for (const json& item : read_items(root, "requires", 0, kMostRequirements))
    rules.requirements.push_back(read_requirement(item, names));
  if (const json* line = member(root, "line")) read_line(*line, names, rules);
  if (const json* flops = member(root, "flops"))
    rules.flops = read_rule(*flops, "\"flops\"", RuleKind::kCount, names);

  task.tensors = rules.describe();
  task.axes = rules.axes.text();
  task.inputs_show_axes = rules.inputs_show_axes();
  task.min_rank = rules.min_rank();
  task.max_rank = rules.max_rank();
  task.geometry = rules;
}

Task read_contract(const json& root) {
  check_version(root, kContractVersion);
  check_keys(root, "the task",
             {"name", "formula", "axes", "params", "inputs", "outputs", "line", "dtypes",
              "outside_contract", "requires", "flops", "bound", "schema_version", "$schema"});
  Task task{.name = read_identifier(required(root, "name"), "\"name\""),
            .formula = printable(read_name(required(root, "formula"), "\"formula\""))};
  if (const json* bound = member(root, "bound")) task.bound = read_name(*bound, "\"bound\"");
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
