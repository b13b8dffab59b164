// A tensor's size as a formula, such as "2*D" or "(H - k) // stride + 1".
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace kjudge {

using NamedSizes = std::map<std::string, int64_t>;

/// Whole numbers and names, with + - * and brackets; / must leave no remainder, and // rounds
/// down. Throws UsageError if the rule is malformed, or has no value for these sizes.
int64_t evaluate_size(const std::string& rule, const NamedSizes& sizes);

/// Throws UsageError if it is malformed, or uses another name than these.
void check_size_rule(const std::string& rule, const NamedSizes& names);

}  // namespace kjudge
