// A value in a YAML file, which knows where it is. All of it throws UsageError, naming the file,
// the line and the field.
#pragma once

#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kjudge {

class YamlField {
 public:
  static YamlField parse(const std::string& text, const std::string& file);

  /// Nothing if this mapping lacks the key, or leaves its value blank.
  std::optional<YamlField> find(const std::string& key) const;
  YamlField at(const std::string& key) const;
  std::vector<std::pair<std::string, YamlField>> members() const;
  std::vector<YamlField> items(size_t most) const;
  bool is_list() const { return node_.IsSequence(); }
  std::string text() const;
  bool flag() const;
  /// A number, a boolean or null where it is written as one without quotes, and else a string.
  nlohmann::json scalar() const;

  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  YamlField(const YAML::Node& node, std::string file, std::string field)
      : node_(node), file_(std::move(file)), field_(std::move(field)) {}
  [[noreturn]] void refuse_kind(const char* wanted) const;

  YAML::Node node_;
  std::string file_;
  std::string field_;
};

}  // namespace kjudge
