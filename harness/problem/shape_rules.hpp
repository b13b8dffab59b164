// The part of a task.json that turns a case's shape and parameters into its tensors.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "problem/size_rule.hpp"
#include "problem/task.hpp"

namespace kjudge {

/// A list of axes, or of size formulas, that may open with the leading axes.
struct SizeList {
  bool leading = false;
  std::vector<std::string> sizes;  ///< those after the leading axes

  /// "[..., D]".
  std::string text() const;
  bool operator==(const SizeList&) const = default;
};

/// The values of an integer input: from the formula `low` up to, and not including, `end`.
struct RangeRule {
  std::string low;
  std::string end;
  std::vector<int64_t> also;
};

struct TensorRule {
  std::string name;
  SizeList shape;
  std::optional<kj_dtype> dtype;             ///< in place of the case's
  std::optional<Distribution> distribution;  ///< in place of the case's
  std::optional<RangeRule> range;
};

struct Requirement {
  std::string condition;
  std::string message;  ///< {NAME} in it stands for that axis's or parameter's value
};

/// Formulas for `Lines`.
struct LineRule {
  std::string length;
  std::string stride;
};

struct ShapeRules {
  SizeList axes;
  std::map<std::string, size_t> whole_params;  ///< with their positions
  std::vector<Requirement> requirements;
  std::vector<TensorRule> inputs;
  std::vector<TensorRule> outputs;
  /// Lines follow `line` if it is given, and else an axis of the first input.
  std::optional<LineRule> line;
  size_t axes_after_line = 0;
  std::optional<std::string> flops;

  /// The ranks of a case's shape at which every tensor has 1 to kMaxRank axes.
  size_t min_rank() const;
  size_t max_rank() const;

  /// Whether each axis is a size of some input, as it stands.
  bool inputs_show_axes() const;

  /// What the names in formulas stand for.
  NamedSizes named(const Shape& shape, const Params& params) const;

  /// This is `Task::geometry`.
  Geometry operator()(const Shape& shape, const Params& params, kj_dtype dtype) const;

  /// "x1 and x2 are [B, D], y is [B]", and then the requirements.
  std::string describe() const;
};

/// Replaces each {NAME} by its size. Throws UsageError for another name than these.
std::string fill_in_sizes(const std::string& message, const NamedSizes& sizes);

}  // namespace kjudge
