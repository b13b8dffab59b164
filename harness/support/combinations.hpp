// NAME=V1,V2 as --set and --sweep take it, and every combination of such values.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kjudge {

struct Alternatives {
  std::string name;
  std::vector<std::string> values;
};

/// A name and a value for each of the alternatives, in their order.
using Combination = std::vector<std::pair<std::string, std::string>>;

/// A comma inside brackets belongs to its value. Throws UsageError, which names `flag`.
std::vector<Alternatives> parse_alternatives(std::string_view flag,
                                             const std::vector<std::string>& given);

/// The last name varies fastest. Throws UsageError, which names `what`, if a name or a value is
/// repeated, or if there are more than `most`.
std::vector<Combination> combinations(std::string_view what, const std::vector<Alternatives>& all,
                                      size_t most);

/// "M=64,N=128".
std::string describe_combination(const Combination& combination);

}  // namespace kjudge
