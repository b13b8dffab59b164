// The formulas of a task.json: sizes such as "(H - k) // stride + 1", conditions such as
// "k <= D", and counts such as "2*M*N*K". Operators bind as they do in Python.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kjudge {

using NamedSizes = std::map<std::string, int64_t>;

/// In a shape it stands for the leading axes, and in a formula for the product of their sizes.
inline constexpr const char* kLeadingAxes = "...";

enum class RuleKind {
  kSize,       ///< whole numbers and names with + - * / // % and brackets; never negative
  kInteger,    ///< the same, of either sign
  kCount,      ///< a size in which / may leave a fraction, and which may pass 64 bits
  kCondition,  ///< integers compared by == != < <= > >=, and joined by "and" and "or"
};

/// Returns the names that the rule uses, each once. Throws UsageError if it is malformed, or uses
/// another name than these.
std::vector<std::string> check_rule(const std::string& rule, RuleKind kind,
                                    const NamedSizes& names);

// In these three, / must leave no remainder and // rounds down. They throw UsageError if the rule
// is malformed, or has no value for these sizes.
int64_t evaluate_size(const std::string& rule, const NamedSizes& sizes);
int64_t evaluate_integer(const std::string& rule, const NamedSizes& sizes);
bool evaluate_condition(const std::string& rule, const NamedSizes& sizes);

/// Nothing if the rule has no value for these sizes, as when it divides by an empty axis.
std::optional<double> evaluate_count(const std::string& rule, const NamedSizes& sizes);

}  // namespace kjudge
