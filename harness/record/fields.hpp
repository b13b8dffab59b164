// One list of fields per struct, which serves both to write it as JSON and to read it back.
//
// A struct takes part by having `void fields(auto& visit, Struct& value)` in its namespace, which
// calls visit(key, member) for each member.
#pragma once

#include <charconv>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "record/verdict.hpp"

namespace kjudge {

using Json = nlohmann::ordered_json;

template <class T>
Json encode(const T& value);
template <class T>
void decode(const Json& json, T& value);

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
  /// Puts a member's fields beside its owner's. It is present if `key` is.
  template <class T>
  void flatten(const char* /*key*/, std::optional<T>& value) {
    if (value) fields(*this, *value);
  }
};

/// Absent fields keep their defaults, and unknown ones are ignored.
struct FieldReader {
  const Json& object;

  bool has(const char* key) const { return object.contains(key) && !object[key].is_null(); }

  template <class T>
  void operator()(const char* key, T& value) {
    if (has(key)) decode(object[key], value);
  }
  template <class T>
  void operator()(const char* key, std::optional<T>& value) {
    if (has(key)) decode(object[key], value.emplace());
  }
  template <class T>
  void flatten(const char* key, std::optional<T>& value) {
    if (has(key)) fields(*this, value.emplace());
  }
};

template <class T>
concept JsonMap = requires {
  typename T::mapped_type;
};
template <class T>
concept JsonList = !std::is_same_v<T, std::string> && requires(T list) {
  list.push_back({});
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

/// Throws a std::exception if the JSON is not of the value's kind.
template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, double>) {
    value = json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>();
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    value = std::stoull(json.get<std::string>());
  } else if constexpr (std::is_same_v<T, Verdict>) {
    const auto found = std::ranges::find(kVerdictNames, json.get<std::string>());
    if (found == kVerdictNames.end()) throw std::runtime_error("unknown verdict " + json.dump());
    value = static_cast<Verdict>(found - kVerdictNames.begin());
  } else if constexpr (JsonMap<T>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) decode(item, value[key]);
  } else if constexpr (JsonList<T>) {
    value.clear();
    for (const Json& item : json.get_ref<const Json::array_t&>())
      decode(item, value.emplace_back());
  } else if constexpr (JsonStruct<T>) {
    if (!json.is_object()) throw std::runtime_error("an object was expected");
    FieldReader reader{json};
    fields(reader, value);
  } else {
    json.get_to(value);
  }
}

/// One line. Bytes that are not UTF-8 become U+FFFD, where the library would throw.
inline std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class T>
T decode_text(std::string_view text) {
  T value{};
  decode(Json::parse(text), value);
  return value;
}

}  // namespace kjudge
