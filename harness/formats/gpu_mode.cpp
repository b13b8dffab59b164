// GPU MODE's format: a folder whose task.yml lists the files to stage, the tests and the
// benchmarks. harness/python/kjudge_torch/formats/gpu_mode runs those files.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/formats.hpp"
#include "formats/yaml_field.hpp"
#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

constexpr const char* kTaskFile = "task.yml";
constexpr const char* kReference = "reference.py";
constexpr size_t kMaxTaskBytes = size_t{1} << 20;
constexpr size_t kMaxStagedBytes = size_t{4} << 20;
constexpr size_t kMaxFiles = 32;
constexpr size_t kMaxListItems = 256;
constexpr size_t kMaxCaseBytes = 4096;
/// A sandbox shows every staged file, so a problem may not reach far from its own folder.
constexpr int kMaxFoldersUp = 2;

struct StagedFile {
  std::string name;
  std::string path;
  std::string text;
};

fs::path source_path(const YamlField& source, const fs::path& folder) {
  const fs::path relative = fs::path(source.text()).lexically_normal();
  const auto is_hidden = [](const fs::path& part) {
    return part != ".." && part.native().starts_with('.');
  };
  if (relative.is_absolute() || std::ranges::any_of(relative, is_hidden) ||
      std::ranges::count(relative, "..") > kMaxFoldersUp) {
    source.refuse(
        fmt::format("is {}, but must be a relative path, at most {} folders up and not hidden",
                    in_quotes(source.text()), kMaxFoldersUp));
  }
  return (folder / relative).lexically_normal();
}

/// All but the entry.
std::vector<StagedFile> staged_files(const YamlField& files, const fs::path& folder) {
  std::vector<StagedFile> staged;
  std::set<std::string> names;
  for (const YamlField& file : files.items(kMaxFiles)) {
    const YamlField name_field = file.at("name");
    const std::string name = name_field.text();
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos)
      name_field.refuse(fmt::format("is {}, but must be a plain file name", in_quotes(name)));
    if (!names.insert(name).second) name_field.refuse("repeats " + in_quotes(name));
    const YamlField source = file.at("source");
    if (source.text() == "@SUBMISSION@") continue;
    const fs::path path = source_path(source, folder);
    if (std::error_code ignored; !fs::is_regular_file(path, ignored))
      source.refuse(fmt::format("names {}, where there is no file", printable(path.native())));
    staged.push_back({name, path, read_file(path, kMaxStagedBytes)});
  }
  return staged;
}

/// Finds the commonest mistake before Python starts. The checker finds the rest.
void check_reference(const YamlField& files, const std::vector<StagedFile>& staged) {
  const auto reference = std::ranges::find(staged, kReference, &StagedFile::name);
  if (reference == staged.end()) files.refuse(fmt::format("stages no {}", kReference));
  const auto has = [&](const char* word) {
    return reference->text.find(word) != std::string::npos;
  };
  if (has("import *") || has("generate_inputs")) return;
  for (const char* name : {"generate_input", "ref_kernel", "check_implementation"}) {
    if (!has(name))
      throw UsageError(fmt::format("{} does not define {}", printable(reference->path), name));
  }
}

json keywords_of(const YamlField& one_case) {
  json keywords = json::object();
  size_t bytes = 0;
  for (const auto& [key, value] : one_case.members()) {
    if (!is_identifier(key)) value.refuse("is not a name that a Python parameter can have");
    json& given = keywords[key] = value.is_list() ? json::array() : value.scalar();
    if (value.is_list()) {
      for (const YamlField& item : value.items(kMaxListItems)) given.push_back(item.scalar());
    }
    if (key == "seed" && !given.is_number_integer())
      value.refuse(fmt::format("is {}, but must be a whole number", in_quotes(given.dump())));
    if (bytes += key.size() + given.dump().size(); bytes > kMaxCaseBytes)
      one_case.refuse(fmt::format("is longer than the limit of {} bytes", kMaxCaseBytes));
  }
  return keywords;
}

/// Only for ordering cases, since nothing says which keywords are sizes.
double rough_size(const Workload& workload) {
  double size = 1;
  for (const auto& [key, text] : workload.settings)
    size *= static_cast<double>(std::max<uint64_t>(parse_whole(text).value_or(1), 1));
  return size;
}

/// Named as in the platform's own logs, from "test.0" or "benchmark.0". The smallest is quick, and
/// if they are `varied`, that one and the median have variants.
std::vector<Workload> read_workloads(const YamlField& task, const std::string& kind, bool varied) {
  std::vector<Workload> workloads;
  const std::optional<YamlField> list = task.find(kind + 's');
  if (!list) return workloads;
  for (const YamlField& one_case : list->items(kMaxWorkloads)) {
    const json keywords = keywords_of(one_case);
    Workload workload{.id = fmt::format("{}.{}", kind, workloads.size()),
                      .details = keywords.dump(),
                      .timed = kind == "benchmark",
                      .varied = false,
                      .quick = false};
    for (const auto& item : keywords.items()) {
      const json& value = item.value();
      workload.settings[item.key()] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    workload.settings.erase("seed");  // which no call uses as it stands
    workloads.push_back(std::move(workload));
  }
  if (workloads.empty()) return workloads;
  std::vector<std::pair<double, size_t>> order;
  order.reserve(workloads.size());
  for (const Workload& workload : workloads) order.emplace_back(rough_size(workload), order.size());
  std::ranges::sort(order);
  Workload& smallest = workloads[order.front().second];
  smallest.quick = true;
  smallest.varied = workloads[order[order.size() / 2].second].varied = varied;
  return workloads;
}

/// Each set of keywords once, under the first case that has it, for the checker to try on the
/// generator's signature.
json keyword_sets(const std::vector<Workload>& workloads) {
  json sets = json::object();
  std::set<std::vector<std::string>> seen;
  for (const Workload& workload : workloads) {
    const json keywords = json::parse(workload.details);
    std::vector<std::string> names;
    for (const auto& item : keywords.items()) names.push_back(item.key());
    if (seen.insert(names).second) sets[workload.id] = names;
  }
  return sets;
}

/// The leaderboard's name, if the contest's list SET.yaml lies beside the problem's set. Two sets
/// may have folders of one name.
std::string problem_name(const fs::path& folder) {
  const fs::path set = folder.parent_path();
  const std::string list = set.native() + ".yaml";
  try {
    const YamlField contest = YamlField::parse(read_file(list, kMaxTaskBytes), list);
    for (const YamlField& problem : contest.at("problems").items(kMaxListItems)) {
      if (problem.at("directory").text() != set.filename() / folder.filename()) continue;
      std::string name = problem.at("name").text();
      if (is_identifier(fold_name(name)) && name.find('/') == std::string::npos) return name;
    }
  } catch (const UsageError&) {
    return folder.filename();
  }
  return folder.filename();
}

/// Why no machine of ours can judge it, or "".
std::string obstacle(const YamlField& task) {
  if (const auto several = task.find("multi_gpu"); several && several->flag())
    return "the problem needs several GPUs, and the judge gives an entry one";
  const std::optional<YamlField> language = task.find("lang");
  if (!language || language->text() == "py") return "";
  if (language->text() != "cu")
    language->refuse(fmt::format("is {}, but must be py or cu", in_quotes(language->text())));
  return "the problem's evaluator is in C++ (lang: cu), and only those in Python are judged";
}

ProblemSpec read_gpu_mode(const ProblemQuery& query) {
  if (!query.mode.empty())
    throw UsageError("a GPU MODE problem has no model, so --mode does not apply");
  if (query.declared_only && query.non_finite)
    throw UsageError("--declared-only leaves out the case that --non-finite adds; give one");
  const fs::path folder = fs::canonical(query.path);
  const std::string shown = query.path / kTaskFile;
  check_python_path(folder / kTaskFile);
  const PythonFile file{folder / kTaskFile, read_file(shown, kMaxTaskBytes)};
  const YamlField task = YamlField::parse(file.source, shown);
  const std::vector<StagedFile> staged = staged_files(task.at("files"), folder);
  const std::string skip = obstacle(task);
  if (skip.empty()) check_reference(task.at("files"), staged);

  std::vector<Workload> workloads = read_workloads(task, "test", /*varied=*/true);
  std::ranges::copy(read_workloads(task, "benchmark", /*varied=*/workloads.empty()),
                    std::back_inserter(workloads));
  if (workloads.empty()) task.refuse("has no tests and no benchmarks");
  if (workloads.size() > kMaxWorkloads) {
    task.refuse(fmt::format("has {} tests and benchmarks, more than the limit of {}",
                            workloads.size(), kMaxWorkloads));
  }

  const std::string name = problem_name(folder);
  const std::optional<YamlField> config = task.find("config");
  const std::optional<YamlField> evaluator = config ? config->find("main") : std::nullopt;
  json details{{"name", name}, {"skip", skip}, {"main", evaluator ? evaluator->text() : ""}};
  ModelSpec model{.file = file, .mode = "eval", .format = "gpu_mode", .platform = "gpu-mode"};
  std::string digests = sha256(file.source);
  details["keywords"] = keyword_sets(workloads);
  details["files"] = json::object();
  for (const StagedFile& one : staged) {
    digests += sha256(one.text);
    details["files"][one.name] = {{"path", one.path}, {"sha256", sha256(one.text)}};
    model.files.push_back(one.path);
  }
  model.details = details.dump();
  ProblemSpec problem{.name = name,
                      .model = std::move(model),
                      .config = {.name = shown,
                                 .sha256 = sha256(digests),
                                 .cases = reference_cases(workloads, query.non_finite)},
                      .suite = query.declared_only ? "contest" : "",
                      .arguments = {"." / query.path / ""}};
  if (query.non_finite) problem.arguments.emplace_back("--non-finite");
  return problem;
}

bool has_task_file(const ProblemQuery& query) {
  std::error_code ignored;
  return !query.path.empty() && query.reference.empty() &&
         fs::is_regular_file(query.path / kTaskFile, ignored);
}

}  // namespace

ProblemFormat gpu_mode_format() { return {has_task_file, read_gpu_mode}; }

}  // namespace kjudge
