// One case of a task: a shape, parameters and a kind of input.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kjudge_expected.h>
#include "problem/task.hpp"
#include "problem/workload.hpp"
#include "support/shape_text.hpp"

namespace kjudge {

struct Case {
  std::string id;
  Shape shape;
  Params params;
  kj_dtype dtype = KJ_FLOAT32;
  Distribution distribution = Distribution::kNormal;
  std::optional<Tolerance> tolerance;  ///< replaces the task's own bound
  std::vector<std::string> suites;
  bool timed = true;    ///< false for an edge check
  bool hidden = false;  ///< from entrants

  // For a PyTorch reference, in place of the shape, the parameters and the kind of input.
  Workload workload;
  std::string variant;

  /// Whether the judge has invented its inputs, which the reference then need not take.
  bool is_made_up() const { return !variant.empty() && variant != kDeclared; }
};

/// Sizes multiply to at most this, which keeps every byte count well inside 64 bits.
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

/// Checks the case against the task's contract. Throws UsageError with the cause.
Geometry case_geometry(const Task& task, const Case& spec);
void check_sizes(const Shape& shape);
void check_dtype(const Task& task, kj_dtype dtype);

/// How one input of a call is drawn. `seed` is shared by the inputs of that call.
InputRecipe input_recipe(const Geometry& geometry, const Case& spec, size_t input, uint64_t seed);

/// The shape, then whatever else differs from the defaults: "2x6x5x5-groups=3-shifted".
std::string describe_case(const Task& task, const Case& spec);

// These take names and numbers as people type them, and throw UsageError.
Shape parse_shape(std::string_view text);
kj_dtype parse_dtype(std::string_view name);
Distribution parse_distribution(std::string_view name);
size_t find_parameter(const Task& task, std::string_view name);

/// A decimal number or "inf", or nothing.
std::optional<double> parse_number(std::string_view text);

}  // namespace kjudge
