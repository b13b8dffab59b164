#include "report/writers/report_json.hpp"

#include "report/writers/formats.hpp"
#include "support/text.hpp"

namespace kjudge {

Json report_json(const char* kind, const Json& content) {
  constexpr int kReportVersion = 1;
  Json json{{"kjudge", kind}, {"schema_version", kReportVersion}};
  json.update(content);
  return json;
}

std::string indented(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool is_report(std::string_view text) {
  text = trim(text);
  return text.starts_with('{') && trim(text.substr(1)).starts_with("\"kjudge\":");
}

}  // namespace kjudge
