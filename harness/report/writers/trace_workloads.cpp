#include "report/writers/trace_workloads.hpp"

#include <fmt/core.h>

#include <set>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kMostFileBytes = size_t{64} << 20;
constexpr int kMostDepth = 32;

Json parse_object(std::string_view text, const std::string& place) {
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth <= kMostDepth) return true;
    throw UsageError(fmt::format("{}: it nests deeper than {} levels", place, kMostDepth));
  };
  Json json = Json::parse(text, limit_depth, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (!json.is_object()) throw UsageError(place + ": it is no JSON object");
  return json;
}

std::string text_of(const Json& object, const char* key, const std::string& place) {
  if (object.contains(key) && object[key].is_string()) return object[key];
  throw UsageError(fmt::format("{}: {} must be text", place, key));
}

/// SOL-ExecBench's lines name no definition, since that lies beside them.
std::string definition_beside(const fs::path& file) {
  const fs::path definition = file.parent_path() / "definition.json";
  if (std::error_code ignored; !fs::is_regular_file(definition, ignored)) return "";
  const std::string place = printable(definition.native());
  return text_of(parse_object(read_file(definition, kMostFileBytes), place), "name", place);
}

void add_file(const fs::path& file, Workloads& workloads,
              std::set<std::pair<std::string, std::string>>& seen) {
  const std::string beside = definition_beside(file);
  int number = 0;
  for (const std::string& line : split(read_file(file, kMostFileBytes), '\n')) {
    const std::string place = fmt::format("{}, line {}", printable(file.native()), ++number);
    if (trim(line).empty()) continue;
    const Json json = parse_object(line, place);
    const bool wrapped = json.contains("workload");
    if (!wrapped && beside.empty()) return;  // some other data
    const std::string name = normal_name(wrapped ? text_of(json, "definition", place) : beside);
    const Json& workload = wrapped ? json["workload"] : json;
    if (!workload.contains("axes") || !workload["axes"].is_object())
      throw UsageError(place + ": axes must be an object");
    if (seen.emplace(name, text_of(workload, "uuid", place)).second)
      workloads[name].push_back(workload);
  }
}

}  // namespace

fs::path workloads_folder(const fs::path& definition) {
  std::error_code ignored;
  const fs::path whole = fs::absolute(definition, ignored).lexically_normal();
  fs::path folder = fs::is_directory(whole, ignored) ? whole : whole.parent_path();
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    fs::path workloads = above.parent_path() / "workloads";
    if (above.filename() == "definitions" && fs::is_directory(workloads, ignored)) return workloads;
  }
  return folder;
}

Workloads read_workloads(const fs::path& folder) {
  std::set<fs::path> files;
  std::error_code error;
  fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied, error);
  for (const fs::recursive_directory_iterator end; !error && at != end; at.increment(error)) {
    const fs::path name = at->path().filename();
    std::error_code ignored;
    // Earlier traces repeat the workloads as they were then.
    if (name == "traces" || name.native().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (fold_name(name.extension().native()) == ".jsonl" && at->is_regular_file(ignored)) {
      files.insert(at->path());
    }
  }
  if (error) {
    throw UsageError(fmt::format("cannot read the workloads in {}: {}; give --problems DIR",
                                 printable(folder.native()), error.message()));
  }
  Workloads workloads;
  std::set<std::pair<std::string, std::string>> seen;
  for (const fs::path& file : files) add_file(file, workloads, seen);
  return workloads;
}

}  // namespace kjudge
