// Reads JSON into any struct that has a list of fields. record/fields.hpp describes those lists.
//
// This is the one decoder of records and of the messages between processes. It uses simdjson, since
// a leaderboard reads hundreds of megabytes.
#pragma once

#include <simdjson.h>

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "record/json_kinds.hpp"
#include "record/verdict.hpp"

namespace kjudge {

using JsonElement = simdjson::dom::element;

/// A value that is missing, repeated or of the wrong kind: "results[0].task is missing".
class BadField : public std::exception {
 public:
  explicit BadField(const std::string& cause) : message_(" " + cause) {}

  /// Puts ".key" or "[index]" before the message, as the error passes up through its containers.
  BadField& inside(const std::string& step);
  const char* what() const noexcept override;

 private:
  std::string message_;
};

/// The root of strict JSON, which lives as long as `parser`, or nothing if the syntax is wrong.
/// Throws std::bad_alloc if the parser gets no memory.
std::optional<JsonElement> parse_strict_json(simdjson::dom::parser& parser, std::string_view text);

/// The value as a message quotes it: printable, and cut short.
std::string quote_json(JsonElement json);

[[noreturn]] void throw_wrong_kind(JsonElement found, std::string_view wanted);

template <class T>
T json_as(JsonElement json, std::string_view wanted) {
  T value{};
  if (json.get(value) != simdjson::SUCCESS) throw_wrong_kind(json, wanted);
  return value;
}

// Each decode() throws BadField. A number may be a string, as seeds, infinities and NaN are.
void decode(JsonElement json, double& value);
void decode(JsonElement json, int64_t& value);
void decode(JsonElement json, uint64_t& value);
void decode(JsonElement json, bool& value);
void decode(JsonElement json, std::string& value);
void decode(JsonElement json, Verdict& value);
template <class T>
void decode(JsonElement json, T& value);

/// Hands an object's members to a list of fields. Null counts as absent, and unknown keys are
/// ignored. Members that were read move to the front, so JSON in our own order takes one pass.
class FieldReader {
 public:
  explicit FieldReader(JsonElement json);

  template <class T>
  void operator()(std::string_view key, T& value) {
    if (const JsonElement* json = take(key)) decode_member(key, *json, value);
  }
  template <class T>
  void operator()(std::string_view key, std::optional<T>& value) {
    if (const JsonElement* json = take(key)) decode_member(key, *json, value.emplace());
  }
  template <class T>
  void required(std::string_view key, T& value) {
    if (!has(key)) throw BadField("is missing").inside("." + std::string(key));
    (*this)(key, value);
  }
  template <class T>
  void flatten(std::string_view key, std::optional<T>& value) {
    if (has(key)) fields(*this, value.emplace());
  }

  /// Throws if a key that was read occurs again.
  void check_repeats() const;

 private:
  struct Member {
    std::string_view key;
    JsonElement value;
  };

  size_t find(std::string_view key, size_t from) const;
  bool has(std::string_view key) const { return find(key, taken_) < members_.size(); }
  const JsonElement* take(std::string_view key);

  template <class T>
  static void decode_member(std::string_view key, JsonElement json, T& value) {
    try {
      decode(json, value);
    } catch (BadField& bad) {
      bad.inside("." + std::string(key));
      throw;
    }
  }

  std::vector<Member> members_;
  size_t taken_ = 0;
};

template <class T>
void decode_list(JsonElement json, std::vector<T>& values) {
  const auto list = json_as<simdjson::dom::array>(json, "a list");
  values.clear();
  values.reserve(list.size());
  try {
    for (const JsonElement item : list) {
      T value{};
      decode(item, value);
      values.push_back(std::move(value));
    }
  } catch (BadField& bad) {
    bad.inside("[" + std::to_string(values.size()) + "]");
    throw;
  }
}

/// Reads a list of a fixed length into a std::array, a pair or a tuple.
template <class T>
void decode_tuple(JsonElement json, T& values) {
  const auto list = json_as<simdjson::dom::array>(json, "a list");
  if (list.size() != std::tuple_size_v<T>)
    throw_wrong_kind(json, "a list of " + std::to_string(std::tuple_size_v<T>) + " values");
  auto item = list.begin();
  std::apply([&](auto&... value) { ((decode(*item, value), ++item), ...); }, values);
}

template <class T>
void decode(JsonElement json, T& value) {
  if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
    int64_t number = 0;
    decode(json, number);
    value = static_cast<T>(number);
    if (static_cast<int64_t>(value) != number) throw_wrong_kind(json, "a smaller number");
  } else if constexpr (std::is_floating_point_v<T>) {
    value = static_cast<T>(json_as<double>(json, "a number"));
  } else if constexpr (JsonMap<T>) {
    for (const auto& [key, item] : json_as<simdjson::dom::object>(json, "an object"))
      decode(item, value[std::string(key)]);
  } else if constexpr (JsonList<T>) {
    decode_list(json, value);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    decode_tuple(json, value);
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    value = json_as<std::string_view>(json, "text");
  } else {
    FieldReader reader(json);
    fields(reader, value);
    reader.check_repeats();
  }
}

/// Reads strict JSON, such as a message. Throws a std::exception if it is not a T.
template <class T>
T decode_text(std::string_view text) {
  simdjson::dom::parser parser;
  const std::optional<JsonElement> root = parse_strict_json(parser, text);
  if (!root) throw std::runtime_error("the text is not JSON");
  T value{};
  decode(*root, value);
  return value;
}

}  // namespace kjudge
