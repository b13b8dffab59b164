#include "support/combinations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Empty if the brackets do not balance.
std::vector<std::string> split_outside_brackets(std::string_view text) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(' || letter == '[') ++depth;
    if ((letter == ')' || letter == ']') && --depth < 0) return {};
    if (letter == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  for (std::string& part : parts) part = std::string(trim(part));
  return depth == 0 ? parts : std::vector<std::string>();
}

}  // namespace

std::vector<Alternatives> parse_alternatives(std::string_view flag,
                                             const std::vector<std::string>& given) {
  std::vector<Alternatives> all;
  for (const std::string_view text : given) {
    const size_t equals = text.find('=');
    Alternatives one{std::string(trim(text.substr(0, equals)))};
    if (equals != std::string_view::npos)
      one.values = split_outside_brackets(text.substr(equals + 1));
    if (!is_identifier(one.name) || one.values.empty() || std::ranges::count(one.values, "") > 0) {
      throw UsageError(
          fmt::format("{} {}: write NAME=VALUE, or NAME=V1,V2 for several", flag, in_quotes(text)));
    }
    all.push_back(std::move(one));
  }
  return all;
}

std::vector<Combination> combinations(std::string_view what, const std::vector<Alternatives>& all,
                                      size_t most) {
  std::vector<Combination> found(1);
  for (const auto& [name, values] : all) {
    if (std::ranges::count(all, name, &Alternatives::name) > 1) {
      throw UsageError(
          fmt::format("{0} names {1} twice; list its values once, as {1}=V1,V2", what, name));
    }
    if (std::set(values.begin(), values.end()).size() < values.size())
      throw UsageError(fmt::format("{} repeats a value of {}", what, name));
    if (found.size() * values.size() > most)
      throw UsageError(fmt::format("{} gives more combinations than the limit of {}", what, most));
    std::vector<Combination> longer;
    for (const Combination& start : found) {
      for (const std::string& value : values) longer.emplace_back(start).emplace_back(name, value);
    }
    found = std::move(longer);
  }
  return found;
}

std::string describe_combination(const Combination& combination) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : combination) parts.push_back(fmt::format("{}={}", name, value));
  return join(parts, ",");
}

}  // namespace kjudge
