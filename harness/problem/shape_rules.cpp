#include "problem/shape_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "problem/case.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// "a", "a and b", "a, b and c".
std::string join_with_and(std::vector<std::string> parts) {
  std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : join(parts, ", ") + " and " + last;
}

std::vector<TensorRule> all_tensors(const ShapeRules& rules) {
  std::vector<TensorRule> tensors = rules.inputs;
  tensors.insert(tensors.end(), rules.outputs.begin(), rules.outputs.end());
  return tensors;
}

Shape leading_sizes(const SizeList& axes, const Shape& shape) {
  return {shape.begin(), shape.end() - std::ssize(axes.sizes)};
}

void check_requirement(const Requirement& requirement, const NamedSizes& sizes) {
  if (evaluate_condition(requirement.condition, sizes)) return;
  if (!requirement.message.empty()) throw UsageError(fill_in_sizes(requirement.message, sizes));
  std::vector<std::string> values;
  for (const std::string& name : check_rule(requirement.condition, RuleKind::kCondition, sizes))
    values.push_back(fmt::format("{} is {}", name, sizes.at(name)));
  throw UsageError(fmt::format("the task requires {}{}", in_quotes(requirement.condition),
                               values.empty() ? "" : ", but " + join_with_and(values)));
}

std::vector<TensorSpec> tensor_specs(const std::vector<TensorRule>& rules, const Shape& leading,
                                     const NamedSizes& sizes, kj_dtype dtype) {
  std::vector<TensorSpec> tensors;
  for (const TensorRule& rule : rules) {
    Shape shape = rule.shape.leading ? leading : Shape{};
    for (const std::string& size : rule.shape.sizes) shape.push_back(evaluate_size(size, sizes));
    check_sizes(shape);
    tensors.push_back({rule.name, shape, rule.dtype.value_or(dtype)});
  }
  return tensors;
}

IntegerRange integer_range(const RangeRule& rule, const TensorSpec& tensor,
                           const NamedSizes& sizes) {
  IntegerRange range{evaluate_integer(rule.low, sizes), evaluate_integer(rule.end, sizes),
                     static_cast<int32_t>(rule.also.size())};
  std::ranges::copy(rule.also, range.also);
  if (tensor.elements() == 0) return range;
  const std::string subject =
      fmt::format("the range of {} is from {} up to {}", tensor.name, range.low, range.end);
  if (range.end <= range.low) throw UsageError(subject + ", which holds no value");
  if (tensor.dtype == KJ_INT32 && (range.low < INT32_MIN || range.end - 1 > INT32_MAX))
    throw UsageError(subject + ", which does not fit in int32");
  return range;
}

/// Where the rules give lines with no elements, each element is a line of its own.
Lines lines_of(const ShapeRules& rules, const Shape& first_input, const NamedSizes& sizes) {
  if (!rules.line) {
    if (element_count(first_input) == 0) return {};
    const auto after = first_input.end() - static_cast<ptrdiff_t>(rules.axes_after_line);
    return {*(after - 1), element_count({after, first_input.end()})};
  }
  const Shape line{evaluate_size(rules.line->length, sizes),
                   evaluate_size(rules.line->stride, sizes)};
  check_sizes(line);
  return element_count(line) == 0 ? Lines{} : Lines{line[0], line[1]};
}

/// What follows the tensor's name in a description: "int64 [B]".
std::string describe_kind(const TensorRule& rule) {
  std::string text = rule.shape.text();
  if (rule.dtype) text = fmt::format("{} {}", dtype_name(*rule.dtype), text);
  if (!rule.range) return text;
  text += fmt::format(" with values in [{}, {})", rule.range->low, rule.range->end);
  for (const int64_t value : rule.range->also) text += fmt::format(" or {}", value);
  return text;
}

}  // namespace

std::string SizeList::text() const {
  std::vector<std::string> parts = sizes;
  if (leading) parts.insert(parts.begin(), kLeadingAxes);
  return fmt::format("[{}]", join(parts, ", "));
}

size_t ShapeRules::min_rank() const {
  const auto only_leading = [](const TensorRule& rule) { return rule.shape.sizes.empty(); };
  const bool needs_leading =
      axes.sizes.empty() || std::ranges::any_of(all_tensors(*this), only_leading);
  return axes.sizes.size() + (needs_leading ? 1 : 0);
}

size_t ShapeRules::max_rank() const {
  if (!axes.leading) return axes.sizes.size();
  size_t most_after_leading = axes.sizes.size();
  for (const TensorRule& rule : all_tensors(*this)) {
    if (rule.shape.leading)
      most_after_leading = std::max(most_after_leading, rule.shape.sizes.size());
  }
  return axes.sizes.size() + kMaxRank - most_after_leading;
}

bool ShapeRules::inputs_show_axes() const {
  const auto is_shown = [&](const std::string& axis) {
    return std::ranges::any_of(inputs, [&](const TensorRule& input) {
      return std::ranges::count(input.shape.sizes, axis) > 0;
    });
  };
  const auto leads = [](const TensorRule& input) { return input.shape.leading; };
  return std::ranges::all_of(axes.sizes, is_shown) &&
         (!axes.leading || std::ranges::any_of(inputs, leads));
}

NamedSizes ShapeRules::named(const Shape& shape, const Params& params) const {
  const Shape leading = leading_sizes(axes, shape);
  NamedSizes sizes;
  if (axes.leading) sizes[kLeadingAxes] = element_count(leading);
  for (size_t i = 0; i < axes.sizes.size(); ++i)
    sizes[axes.sizes[i]] = shape.at(leading.size() + i);
  for (const auto& [name, at] : whole_params) sizes[name] = static_cast<int64_t>(params.at(at));
  return sizes;
}

Geometry ShapeRules::operator()(const Shape& shape, const Params& params, kj_dtype dtype) const {
  const NamedSizes sizes = named(shape, params);
  for (const Requirement& requirement : requirements) check_requirement(requirement, sizes);
  const Shape leading = leading_sizes(axes, shape);
  Geometry geometry;
  geometry.signature.inputs = tensor_specs(inputs, leading, sizes, dtype);
  geometry.signature.outputs = tensor_specs(outputs, leading, sizes, dtype);
  geometry.lines = lines_of(*this, geometry.signature.inputs.front().shape, sizes);
  if (flops) geometry.flops = evaluate_count(*flops, sizes);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].distribution) geometry.fixed_distributions[i] = *inputs[i].distribution;
    if (inputs[i].range)
      geometry.ranges[i] = integer_range(*inputs[i].range, geometry.signature.inputs[i], sizes);
  }
  return geometry;
}

std::string ShapeRules::describe() const {
  const std::vector<TensorRule> tensors = all_tensors(*this);
  std::vector<std::string> parts;
  for (size_t i = 0; i < tensors.size();) {
    const std::string kind = describe_kind(tensors[i]);
    std::vector<std::string> names;
    while (i < tensors.size() && describe_kind(tensors[i]) == kind)
      names.push_back(tensors[i++].name);
    const bool several = names.size() > 1;
    if (axes.sizes.empty() && kind == axes.text()) {
      parts.push_back(join_with_and(names) + (several ? " have any one shape" : " has any shape"));
    } else {
      parts.push_back(join_with_and(names) + (several ? " are " : " is ") + kind);
    }
  }
  std::string text = join(parts, ", ");
  for (const Requirement& requirement : requirements) text += "; " + requirement.condition;
  return printable(text);
}

std::string fill_in_sizes(const std::string& message, const NamedSizes& sizes) {
  std::string text = message;
  for (const auto& [name, size] : sizes) {
    const std::string blank = '{' + name + '}';
    for (size_t at = 0; (at = text.find(blank, at)) != std::string::npos;)
      text.replace(at, blank.size(), std::to_string(size));
  }
  if (text.find('{') != std::string::npos) {
    throw UsageError(
        fmt::format("in the message {}, braces must hold the name of an axis or a whole parameter",
                    in_quotes(message)));
  }
  return text;
}

}  // namespace kjudge
