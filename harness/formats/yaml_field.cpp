#include "formats/yaml_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kMaxMembers = 64;
constexpr size_t kMaxTextBytes = 1024;

}  // namespace

YamlField YamlField::parse(const std::string& text, const std::string& file) {
  try {
    // YAML ends a line with a carriage return alone too, but yaml-cpp does not.
    std::string lines = text;
    if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
    return {YAML::Load(lines), printable(file), ""};
  } catch (const YAML::Exception& error) {
    throw UsageError(fmt::format("{}:{}: this is not valid YAML: {}", printable(file),
                                 error.mark.line + 1, printable(error.msg)));
  }
}

void YamlField::refuse(const std::string& cause) const {
  if (field_.empty()) throw UsageError(fmt::format("{} {}", file_, cause));
  throw UsageError(
      fmt::format("{}:{}: {} {}", file_, node_.Mark().line + 1, printable(field_), cause));
}

void YamlField::refuse_kind(const char* wanted) const {
  std::string found = node_.IsScalar() ? in_quotes(node_.Scalar()) : "empty";
  if (node_.IsSequence()) found = "a list";
  if (node_.IsMap()) found = "a mapping";
  refuse(fmt::format("is {}, but must be {}", found, wanted));
}

std::vector<std::pair<std::string, YamlField>> YamlField::members() const {
  if (!node_.IsMap()) refuse_kind("a mapping of keys to values");
  if (node_.size() > kMaxMembers)
    refuse(fmt::format("has {} keys, more than the limit of {}", node_.size(), kMaxMembers));
  std::vector<std::pair<std::string, YamlField>> found;
  std::set<std::string> keys;
  for (const auto& member : node_) {
    const std::string key = YamlField(member.first, file_, "a key").text();
    const YamlField value(member.second, file_, field_.empty() ? key : field_ + '.' + key);
    if (!keys.insert(key).second) value.refuse("is given twice");
    found.emplace_back(key, value);
  }
  return found;
}

std::optional<YamlField> YamlField::find(const std::string& key) const {
  for (const auto& [name, value] : members()) {
    if (name == key && !value.node_.IsNull()) return value;
  }
  return std::nullopt;
}

YamlField YamlField::at(const std::string& key) const {
  if (const std::optional<YamlField> value = find(key)) return *value;
  refuse("has no " + key);
}

std::vector<YamlField> YamlField::items(size_t most) const {
  if (!is_list()) refuse_kind("a list");
  if (node_.size() > most)
    refuse(fmt::format("has {} items, more than the limit of {}", node_.size(), most));
  std::vector<YamlField> found;
  for (const auto& item : node_)
    found.push_back({item, file_, fmt::format("{}[{}]", field_, found.size())});
  return found;
}

std::string YamlField::text() const {
  if (!node_.IsScalar()) refuse_kind("a number or a word");
  const std::string& text = node_.Scalar();
  if (text.size() > kMaxTextBytes)
    refuse(fmt::format("is longer than the limit of {} bytes", kMaxTextBytes));
  if (!is_utf8(text) || text.find('\0') != std::string::npos) refuse_kind("text in UTF-8");
  return text;
}

bool YamlField::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(node_, value)) refuse_kind("true or false");
  return value;
}

nlohmann::json YamlField::scalar() const {
  if (node_.IsNull()) return nullptr;
  const std::string word = text();
  if (node_.Tag() != "?") return word;
  // yaml-cpp also takes "y" and "n" for booleans, which are common names of axes.
  if (bool value = false; word.size() > 1 && YAML::convert<bool>::decode(node_, value))
    return value;
  if (int64_t value = 0; YAML::convert<int64_t>::decode(node_, value)) return value;
  nlohmann::json number = nlohmann::json::parse(word, nullptr, /*allow_exceptions=*/false);
  return number.is_number() ? number : nlohmann::json(word);
}

}  // namespace kjudge
