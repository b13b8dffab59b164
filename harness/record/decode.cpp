#include "record/decode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <new>

#include "support/text.hpp"

namespace kjudge {
namespace {

template <class T>
T number_or_text(JsonElement json, std::string_view wanted) {
  T value{};
  if (json.get(value) == simdjson::SUCCESS) return value;
  const auto text = json_as<std::string_view>(json, wanted);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) throw_wrong_kind(json, wanted);
  return value;
}

}  // namespace

BadField& BadField::inside(const std::string& step) {
  message_.insert(0, step);
  return *this;
}

const char* BadField::what() const noexcept {
  return message_.c_str() + (message_.starts_with('[') ? 0 : 1);  // past a leading dot or space
}

std::optional<JsonElement> parse_strict_json(simdjson::dom::parser& parser, std::string_view text) {
  if (text.empty()) return std::nullopt;
  JsonElement root;
  const simdjson::error_code error = parser.parse(text.data(), text.size()).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error == simdjson::SUCCESS ? std::optional(root) : std::nullopt;
}

std::string quote_json(JsonElement json) {
  constexpr size_t kMostColumns = 60;
  return shorten(printable(simdjson::minify(json)), kMostColumns);
}

void throw_wrong_kind(JsonElement found, std::string_view wanted) {
  throw BadField(fmt::format("is {}, but must be {}", quote_json(found), wanted));
}

void decode(JsonElement json, double& value) { value = number_or_text<double>(json, "a number"); }

void decode(JsonElement json, int64_t& value) {
  if (json.get(value) == simdjson::SUCCESS) return;
  const auto number = number_or_text<double>(json, "a whole number");
  if (number != std::floor(number) || std::abs(number) >= 0x1p63)
    throw_wrong_kind(json, "a whole number");
  value = static_cast<int64_t>(number);
}

void decode(JsonElement json, uint64_t& value) {
  value = number_or_text<uint64_t>(json, "a whole number from 0 to 2^64 - 1");
}

void decode(JsonElement json, bool& value) { value = json_as<bool>(json, "true or false"); }

void decode(JsonElement json, std::string& value) {
  value = json_as<std::string_view>(json, "text");
}

void decode(JsonElement json, Verdict& value) {
  const auto found = std::ranges::find(kVerdictNames, json_as<std::string_view>(json, "a verdict"));
  if (found == kVerdictNames.end()) throw_wrong_kind(json, "a verdict, such as \"accepted\"");
  value = static_cast<Verdict>(found - kVerdictNames.begin());
}

FieldReader::FieldReader(JsonElement json) {
  const auto object = json_as<simdjson::dom::object>(json, "an object");
  members_.reserve(object.size());
  for (const auto& [key, value] : object) {
    if (!value.is_null()) members_.push_back({key, value});
  }
}

void FieldReader::check_repeats() const {
  for (size_t i = taken_; i < members_.size(); ++i) {
    if (find(members_[i].key, 0) < taken_)
      throw BadField("is repeated").inside("." + std::string(members_[i].key));
  }
}

size_t FieldReader::find(std::string_view key, size_t from) const {
  while (from < members_.size() && members_[from].key != key) ++from;
  return from;
}

const JsonElement* FieldReader::take(std::string_view key) {
  const size_t at = find(key, taken_);
  if (at == members_.size()) return nullptr;
  std::swap(members_[at], members_[taken_]);
  return &members_[taken_++].value;
}

}  // namespace kjudge
