// A task's contract: its tensors, parameters and shape rules.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problem/distribution.hpp"
#include "problem/tensor.hpp"

namespace kjudge {

using Params = std::vector<double>;

struct Parameter {
  std::string name;
  double default_value;
  std::string requirement;  ///< completes "must be ..."
  std::function<bool(double)> valid;
  bool whole = false;  ///< Python gets it as an int
};

/// What one shape means for a task.
struct Geometry {
  Signature signature;
  Lines lines;
  std::optional<double> flops;  ///< floating-point operations of one call, if the task counts them
  /// By input: the distributions that stand in place of the case's.
  std::map<size_t, Distribution> fixed_distributions;
  /// By input: the values of those that hold integers.
  std::map<size_t, IntegerRange> ranges;
};

struct Task {
  std::string name;
  std::string formula;
  std::string tensors;  ///< their shapes, in words
  std::string axes;     ///< a case's shape, such as "[N, C, H, W]"
  /// False if two shapes may give the same inputs, as where only an output has some axis.
  bool inputs_show_axes = true;
  size_t min_rank;
  size_t max_rank;
  std::vector<Parameter> parameters;
  std::vector<kj_dtype> dtypes;
  std::vector<Distribution> outside_contract;
  /// Given a valid rank and valid parameters. Throws UsageError if they do not go together.
  std::function<Geometry(const Shape& shape, const Params& params, kj_dtype dtype)> geometry;
  std::string contract;  ///< its task.json
  std::string bound;     ///< the reference's error bound, in words; may be empty
};

inline constexpr size_t kMaxRank = 8;

Params default_params(const Task& task);

/// float32 if the task takes it, and else the first of its dtypes.
kj_dtype default_dtype(const Task& task);

/// "params[0] is alpha (default 1): a finite number".
std::string describe_parameter(const Task& task, size_t index);

}  // namespace kjudge
