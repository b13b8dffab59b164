#include "submission/solution_file.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

bool is_solution_file(const fs::path& path) {
  std::error_code ignored;
  return has_extension(path, ".json") && mentions(fs::canonical(path, ignored), "\"entry_point\"");
}

std::string read_solution(const fs::path& path) {
  using Json = nlohmann::json;
  constexpr int kMostDepth = 32;  // writing it out again is recursive
  std::string text = read_file(path, kMaxSourceBytes);
  Json solution = Json::parse(
      text, [](int depth, Json::parse_event_t, Json&) { return depth <= kMostDepth; }, false);
  // What is wrong with a malformed one is said when it is loaded.
  if (!solution.is_object() || !solution["sources"].is_array()) return text;
  const fs::path folder = fs::absolute(path).parent_path();
  size_t added_bytes = 0;
  for (Json& source : solution["sources"]) {
    if (!source.is_object() || !source["path"].is_string()) continue;
    Json& content = source["content"];
    const fs::path file = folder / source["path"].get<std::string>();
    if ((!content.is_null() && content != Json("")) || !stays_within(file, folder)) continue;
    const std::string beside = read_plain_file(file, kMaxSourceBytes).value_or("");
    added_bytes += beside.size();
    if (text.size() + added_bytes > kMaxSourceBytes) {
      throw UsageError(fmt::format("{} and its sources are larger than the limit of {}",
                                   printable(path.string()), format_bytes(kMaxSourceBytes)));
    }
    content = beside;
  }
  return added_bytes == 0 ? text : solution.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kjudge
