// Writes any struct that has a list of fields as JSON. record/fields.hpp describes those lists.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "record/json_kinds.hpp"
#include "record/verdict.hpp"

namespace kjudge {

using Json = nlohmann::ordered_json;

template <class T>
Json encode(const T& value);

struct FieldWriter {
  Json& object;

  template <class T>
  void operator()(const char* key, const T& value) {
    object[key] = encode(value);
  }
  template <class T>
  void operator()(const char* key, const std::optional<T>& value) {
    if (value) object[key] = encode(*value);
  }
  void required(const char* key, const auto& value) { (*this)(key, value); }
  template <class T>
  void flatten(const char* /*key*/, std::optional<T>& value) {
    if (value) fields(*this, *value);
  }
};

template <class T>
concept JsonStruct = requires(FieldWriter writer, T value) {
  fields(writer, value);
};

/// JSON numbers hold neither infinities, NaN nor all 64 bits of a seed, so those become strings.
template <class T>
Json encode(const T& value) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(value)) return "nan";
    if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
    return value;
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    return std::to_string(value);
  } else if constexpr (std::is_same_v<T, Verdict>) {
    return std::string(verdict_name(value));
  } else if constexpr (JsonMap<T>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = encode(item);
    return object;
  } else if constexpr (JsonList<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (JsonStruct<T>) {
    Json object = Json::object();
    FieldWriter writer{object};
    fields(writer, const_cast<T&>(value));  // the writer only reads
    return object;
  } else {
    return value;
  }
}

/// One line. Bytes that are not UTF-8 become U+FFFD, where the library would throw.
inline std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kjudge
