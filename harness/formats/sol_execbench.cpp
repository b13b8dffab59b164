// SOL-ExecBench's format, a folder with definition.json and workload.jsonl, and FlashInfer-Bench's,
// a file below a folder named definitions.
//
// This only finds a problem's files. harness/python/kjudge_torch/formats/sol reads them, and says
// what is wrong with one, so whatever does not parse is passed over here.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "formats/formats.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostDefinitionBytes = size_t{1} << 20;
constexpr size_t kMostWorkloadBytes = size_t{16} << 20;
constexpr size_t kMostItemsInTree = 100'000;
constexpr size_t kMostDataFiles = 1000;  // each is a mount in the sandbox
/// A larger data file counts by its size and its opening, since a problem may have gigabytes.
constexpr size_t kMostHashedBytes = size_t{8} << 20;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// Absolute, and with no slash at its end.
fs::path whole_path(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

std::string read_text(const fs::path& file, size_t limit_bytes) {
  check_python_path(file);
  std::string text = read_file(file, limit_bytes);
  if (!is_utf8(text) || text.find('\0') != std::string::npos)
    throw UsageError(
        fmt::format("{} is not UTF-8 text; save it as that", printable(file.string())));
  return text;
}

const Json& member(const Json& value, const char* key) {
  static const Json nothing;
  return value.is_object() && value.contains(key) ? value.at(key) : nothing;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::vector<fs::path> files_below(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> found;
  std::error_code error;
  size_t seen = 0;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    if (++seen > kMostItemsInTree) {
      throw UsageError(fmt::format("{} holds more than the limit of {} files",
                                   printable(folder.string()), kMostItemsInTree));
    }
    const bool hidden = at->path().filename().native().starts_with('.');
    if (!hidden && has_extension(*at, extension) && is_file(*at)) found.push_back(*at);
  }
  std::ranges::sort(found);
  return found;
}

/// Empty if it is nowhere. A workload's path counts from a folder above the problem, or ends with a
/// path that counts from the problem's folder or from $FLASHINFER_TRACE_DIR.
fs::path find_data_file(const fs::path& named, const fs::path& home) {
  // The sandbox shows what is found, so a workload must not be able to name just any file.
  if (!has_extension(named, ".safetensors")) return {};
  std::vector<fs::path> places;
  for (const fs::path& root : {home, fs::path(environment_value("FLASHINFER_TRACE_DIR"))}) {
    for (auto first = named.begin(); !root.empty() && first != named.end(); ++first) {
      fs::path& place = places.emplace_back(root);
      for (auto part = first; part != named.end(); ++part) place /= *part;
    }
  }
  for (fs::path above = home; above.has_relative_path(); above = above.parent_path())
    places.push_back(above.parent_path() / named);
  const auto found = std::ranges::find_if(places, is_file);
  return found == places.end() ? fs::path() : whole_path(*found);
}

/// What a definition needs beside itself.
class Companions {
 public:
  Companions(fs::path home, std::string name) : home_(std::move(home)), name_(std::move(name)) {}

  void add_workloads(const fs::path& file, const std::string& text) {
    workloads_.push_back(file);
    hashes_ += sha256(text);
    for (const std::string& line : split(text, '\n')) {
      if (line.find("safetensors") == std::string::npos) continue;
      const Json record = Json::parse(line, nullptr, false);
      const bool wrapped = member(record, "workload").is_object();
      if (wrapped && text_of(member(record, "definition")) != name_) continue;
      for (const Json& input : member(wrapped ? member(record, "workload") : record, "inputs"))
        add_data_file(text_of(member(input, "path")));
    }
  }

  void add_to(ModelSpec& model, Config& config) const {
    model.files = workloads_;
    for (const auto& [named, found] : data_) model.files.push_back(found);
    model.details =
        Json{{"platform", model.platform}, {"workloads", workloads_}, {"data", data_}}.dump();
    config.sha256 = sha256(sha256(model.file.source) + hashes_);
  }

 private:
  void add_data_file(const std::string& named) {
    constexpr size_t kLongestPath = 1024;
    if (data_.contains(named) || named.size() > kLongestPath) return;
    const fs::path found = find_data_file(named, home_);
    if (found.empty()) return;
    if (data_.size() == kMostDataFiles) {
      throw UsageError(fmt::format("{} names more than the limit of {} data files",
                                   printable(workloads_.back()), kMostDataFiles));
    }
    check_python_path(found);
    data_[named] = found;
    const uintmax_t size = fs::file_size(found);
    hashes_ += std::to_string(size);
    hashes_ +=
        sha256(size <= kMostHashedBytes ? read_file(found, kMostHashedBytes) : read_opening(found));
  }

  fs::path home_;
  std::string name_;
  std::vector<std::string> workloads_;
  std::map<std::string, std::string> data_;  ///< where each path that a workload names was found
  std::string hashes_;
};

/// Without its workloads.
ProblemSpec read_definition(const fs::path& file, const ProblemQuery& query, const char* platform) {
  const std::string source = read_text(file, kMostDefinitionBytes);
  const std::string name = text_of(member(Json::parse(source, nullptr, false), "name"));
  if (!query.mode.empty())
    throw UsageError("a definition's reference is a function, so --mode does not apply");
  const fs::path word = query.path.native().starts_with('-') ? "." / query.path : query.path;
  ProblemSpec problem{
      .name = name.empty() ? folder_name(query.path) : name,
      .model =
          ModelSpec{.file = {file, source}, .mode = "eval", .format = "sol", .platform = platform},
      .config = {.name = query.path},
      .arguments = {word}};
  if (query.non_finite) problem.arguments.emplace_back("--non-finite");
  return problem;
}

/// The folder that holds `definitions`, or empty if the path is neither that folder nor a
/// definition below it.
fs::path trace_set_of(const fs::path& path) {
  if (is_folder(path / "definitions") && is_folder(path / "workloads")) return path;
  if (!has_extension(path, ".json") || is_folder(path)) return {};
  for (fs::path above = path.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (above.filename() == "definitions") return above.parent_path();
  }
  return {};
}

fs::path only_definition(const fs::path& root) {
  const std::vector<fs::path> found = files_below(root / "definitions", ".json");
  if (found.size() == 1) return found.front();
  throw UsageError(fmt::format(
      "{} holds {}{}", printable(root.string()), counted(std::ssize(found), "definition"),
      found.empty() ? "" : "; name one, such as " + printable(found.front().string())));
}

ProblemSpec read_flashinfer_definition(const ProblemQuery& query) {
  const fs::path path = whole_path(query.path);
  const fs::path root = trace_set_of(path);
  ProblemSpec problem =
      read_definition(path == root ? only_definition(root) : path, query, "flashinfer-bench");
  Companions companions(root, problem.name);
  const std::string quoted = '"' + problem.name + '"';
  for (const fs::path& file : files_below(root / "workloads", ".jsonl")) {
    const bool is_namesake = file.stem() == problem.name;
    if (is_namesake || read_file(file, kMostWorkloadBytes).find(quoted) != std::string::npos)
      companions.add_workloads(file, read_text(file, kMostWorkloadBytes));
  }
  companions.add_to(*problem.model, problem.config);
  return problem;
}

/// A folder is named, or the definition.json in it.
fs::path definition_of(const fs::path& path) {
  return has_name(path, "definition.json") ? path : item_named(path, "definition.json");
}

ProblemSpec read_sol_folder(const ProblemQuery& query) {
  const fs::path file = definition_of(whole_path(query.path));
  ProblemSpec problem = read_definition(file, query, "sol-execbench");
  Companions companions(file.parent_path(), problem.name);
  const fs::path workloads = item_named(file.parent_path(), "workload.jsonl");
  companions.add_workloads(workloads, read_text(workloads, kMostWorkloadBytes));
  companions.add_to(*problem.model, problem.config);
  return problem;
}

/// With a reference named, a folder is an entrant's.
bool names_problem(const ProblemQuery& query) {
  return query.reference.empty() && !query.path.empty();
}

}  // namespace

ProblemFormat sol_execbench_format() {
  return {[](const ProblemQuery& query) {
            return names_problem(query) && is_file(definition_of(whole_path(query.path)));
          },
          read_sol_folder};
}

ProblemFormat flashinfer_bench_format() {
  return {[](const ProblemQuery& query) {
            return names_problem(query) && !trace_set_of(whole_path(query.path)).empty();
          },
          read_flashinfer_definition};
}

}  // namespace kjudge
