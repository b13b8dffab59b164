#include "problem/json_values.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "problem/case.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

using nlohmann::json;

void wrong_kind(std::string_view what, const json& found, std::string_view wanted) {
  throw UsageError(
      fmt::format("{} is {}, but must be {}", what, shorten(printable(found.dump()), 60), wanted));
}

void check_keys(const json& object, std::string_view what, const std::vector<std::string>& known) {
  if (!object.is_object()) wrong_kind(what, object, "an object, in braces");
  for (const auto& entry : object.items()) {
    if (std::ranges::count(known, entry.key()) == 0) {
      throw UsageError(unknown_name("key", entry.key(), known));
    }
  }
}

const json* member(const json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const json& required(const json& object, const char* key) {
  if (const json* value = member(object, key)) return *value;
  throw UsageError(fmt::format("{} is missing", in_quotes(key)));
}

std::string read_name(const json& value, std::string_view what) {
  constexpr size_t kMaxNameBytes = 200;
  if (!value.is_string()) wrong_kind(what, value, "a name in quotes");
  std::string name(trim(value.get_ref<const std::string&>()));
  // Text copied from a web page may hold no-break spaces, which look like the spaces that are
  // typed.
  for (const std::string_view space : {"\u00A0", "\u202F"}) {
    for (size_t at = 0; name.size() <= kMaxNameBytes && (at = name.find(space)) != name.npos;)
      name = std::string(trim(name.replace(at, space.size(), " ")));
  }
  if (name.empty() || name.size() > kMaxNameBytes) {
    wrong_kind(what, value, fmt::format("1 to {} bytes long", kMaxNameBytes));
  }
  return name;
}

std::string read_identifier(const json& value, std::string_view what) {
  std::string name = read_name(value, what);
  if (!is_identifier(name))
    wrong_kind(what, value, "ASCII letters, digits and _, with no digit first");
  return name;
}

bool read_flag(const json& object, const char* key) {
  const json* value = member(object, key);
  if (value != nullptr && !value->is_boolean()) wrong_kind(in_quotes(key), *value, "true or false");
  return value != nullptr && value->get<bool>();
}

double read_number(const json& value, std::string_view what) {
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) {
    if (const auto number = parse_number(value.get_ref<const std::string&>())) return *number;
  }
  wrong_kind(what, value, "a number");
}

int64_t read_size(const json& value) {
  const double size = read_number(value, "a size in \"shape\"");
  if (size != std::floor(size)) wrong_kind("a size in \"shape\"", value, "a whole number");
  if (size < 0) throw UsageError(fmt::format("the shape has a negative size, {}", size));
  if (size > static_cast<double>(kMaxElements)) {
    throw UsageError(fmt::format("the size {} overflows: the limit is 2^56", value.dump()));
  }
  return value.is_number_integer() ? value.get<int64_t>() : static_cast<int64_t>(size);
}

void check_version(const json& root, int known) {
  if (const json* version = member(root, "schema_version"); version && *version != known)
    wrong_kind("\"schema_version\"", *version, fmt::format("{} for this kjudge", known));
}

}  // namespace kjudge
