// A task's contract: its tensors, parameters and shape rules.
//
// Each folder beside this file is one task. Its task.cpp holds the contract and its reference.cpp
// the float64 answer with the error bound; the build finds both.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tasks/distribution.hpp"
#include "tasks/tensor.hpp"

namespace kjudge {

using Params = std::vector<double>;

struct Parameter {
  std::string name;
  double default_value;
  std::string requirement;  ///< completes "must be ..."
  bool (*valid)(double value);
  bool whole = false;  ///< Python gets it as an int
};

/// What one shape means for a task.
struct Geometry {
  Signature signature;
  Lines lines;
};

struct Task {
  std::string name;
  std::string formula;
  std::string tensors;  ///< their shapes, in words
  std::string axes;     ///< a case's shape, such as "[N, C, H, W]"
  size_t min_rank;
  size_t max_rank;
  std::vector<Parameter> parameters;
  std::vector<kj_dtype> dtypes;
  std::vector<Distribution> outside_contract;
  /// Given a valid rank and valid parameters. Throws UsageError if they do not go together.
  Geometry (*geometry)(const Shape& shape, const Params& params, kj_dtype dtype);
};

inline constexpr size_t kMaxRank = 8;

/// In order of name.
const std::vector<Task>& all_tasks();

/// Takes the name as people type it. Throws UsageError, suggesting the nearest.
const Task& find_task(std::string_view name);

Params default_params(const Task& task);

/// "params[0] is alpha (default 1): a finite number".
std::string describe_parameter(const Task& task, size_t index);

/// For parameters that a kernel reads as float.
bool fits_float32(double value);

}  // namespace kjudge
