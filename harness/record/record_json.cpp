#include "record/record_json.hpp"

#include "record/encode.hpp"
#include "record/record_fields.hpp"

namespace kjudge {
namespace {

/// The levels that get a line per member: the record, its results, a result and its cases.
constexpr size_t kOpenLevels = 4;

void append(std::string& text, const Json& json, size_t level) {
  const bool plain_list = json.is_array() && !json.empty() && json.front().is_primitive();
  if (level == kOpenLevels || json.is_primitive() || json.empty() || plain_list) {
    text += compact(json);
    return;
  }
  text += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    text += (item == json.begin() ? "\n" : ",\n") + std::string(level + 1, ' ');
    if (json.is_object()) text += compact(item.key()) + ": ";
    append(text, *item, level + 1);
  }
  text += '\n' + std::string(level, ' ') + (json.is_array() ? ']' : '}');
}

}  // namespace

std::string format_record(const Record& record) {
  Json json{{"schema_version", kRecordVersion}};
  json.update(encode(record));
  std::string text;
  append(text, json, 0);
  return text + '\n';
}

}  // namespace kjudge
