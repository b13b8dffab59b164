// Reads JSON as people type and save it.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <variant>
#include <vector>

namespace kjudge {

/// The keys and indices that lead from the root to a value.
using JsonPath = std::vector<std::variant<std::string, size_t>>;

/// Accepts a byte-order mark, UTF-16, any line ending, //, /* */ and # comments, trailing
/// commas, and Infinity for "inf". Throws UsageError for another encoding, bad syntax, a repeated
/// key or nesting beyond `depth_limit`; the message opens with `place` of the path at which that
/// happened.
nlohmann::json parse_typed_json(std::string text, size_t depth_limit,
                                const std::function<std::string(const JsonPath&)>& place);

/// Checks the text as parse_typed_json does, and returns it as strict JSON for simdjson.
std::string to_strict_json(std::string text, size_t depth_limit, const std::string& place);

}  // namespace kjudge
