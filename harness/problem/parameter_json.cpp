#include "problem/parameter_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <nlohmann/json.hpp>

#include "problem/json_values.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

/// The values that a parameter may take.
struct ValueRule {
  bool whole = false;
  bool float32 = false;  ///< a kernel reads it as a float, which must not overflow or underflow
  double least = -FLT_MAX;
  double most = FLT_MAX;

  bool operator()(double value) const {
    const double size = std::abs(value);
    if (float32 && size != 0 && !std::isinf(size) && (size < FLT_MIN || size > FLT_MAX))
      return false;
    return value >= least && value <= most && (!whole || value == std::floor(value));
  }
};

/// The widest range that "whole" and "type" allow.
ValueRule read_type(const json& object) {
  bool whole = false;
  if (const json* value = member(object, "whole")) {
    if (!value->is_boolean()) wrong_kind("\"whole\"", *value, "true or false");
    whole = value->get<bool>();
  }
  const json* type = member(object, "type");
  if (type == nullptr) return whole ? ValueRule{true, false, -INT32_MAX, INT32_MAX} : ValueRule{};
  if (find_name("type", read_name(*type, "\"type\""), {"float32", "int64"}) == 1)
    return {true, false, -0x1p53, 0x1p53};  // as far as a double holds every whole number
  if (whole) wrong_kind("the \"type\" of a whole parameter", *type, "int64");
  return {.float32 = true};
}

}  // namespace

Parameter read_parameter(const json& object) {
  check_keys(object, "a parameter", {"name", "default", "min", "max", "whole", "type", "must_be"});
  Parameter parameter{.name = read_identifier(required(object, "name"), "a parameter's name")};
  const auto number = [&](const char* key, double usual) {
    const json* value = member(object, key);
    return value == nullptr ? usual
                            : read_number(*value, fmt::format("the {} of {}", key, parameter.name));
  };
  const ValueRule widest = read_type(object);
  ValueRule rule = widest;
  rule.least = number("min", widest.least);
  rule.most = number("max", widest.most);
  if (rule.whole) {
    rule.least = std::max(rule.least, widest.least);
    rule.most = std::min(rule.most, widest.most);
  }
  parameter.valid = rule;
  parameter.whole = rule.whole;
  parameter.requirement =
      fmt::format("a {}number from {:.10g} to {:.10g}{}", rule.whole ? "whole " : "", rule.least,
                  rule.most, rule.float32 ? ", in float32's range" : "");
  parameter.default_value = number("default", NAN);
  if (!rule(parameter.default_value)) {
    throw UsageError(
        fmt::format("{} needs a \"default\" that is {}", parameter.name, parameter.requirement));
  }
  if (const json* words = member(object, "must_be"))
    parameter.requirement = printable(read_name(*words, "\"must_be\""));
  return parameter;
}

}  // namespace kjudge
