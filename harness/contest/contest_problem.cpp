#include "contest/contest_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "code/reference_code.hpp"
#include "formats/formats.hpp"
#include "formats/reference_sizes.hpp"
#include "problem/json_values.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

/// Each is judged in processes of its own.
constexpr size_t kMaxResizedCases = 16;
constexpr size_t kMaxDescriptionBytes = 20000;

std::string optional_name(const json& object, const char* key) {
  const json* value = member(object, key);
  return value == nullptr ? "" : read_name(*value, in_quotes(key));
}

ProblemSpec read_source(const json& object, const fs::path& folder, const Catalog& built_in) {
  const std::string source = read_name(required(object, "source"), "\"source\"");
  const fs::path path = (folder / source).lexically_normal();
  ProblemQuery query{.path = path, .mode = optional_name(object, "mode")};
  std::error_code ignored;
  const bool is_path = source.find_first_of("/.") != std::string::npos ||
                       (!built_in.named(source) && fs::exists(path, ignored));
  if (!is_path) return *built_in.find(source);
  if (!fs::exists(path, ignored))
    throw UsageError(fmt::format("{} does not exist", printable(path.string())));
  if (is_python_file(path)) query.reference = std::exchange(query.path, {});
  std::optional<ProblemSpec> problem = read_problem(query);
  if (!problem)
    throw UsageError(fmt::format("{} is no task and no reference", printable(path.string())));
  return std::move(*problem);
}

/// The task's own baseline stays as its starter, so that the organiser's is not published. Returns
/// a hash of the files that it names.
std::string replace_baseline(ProblemSpec& problem, const json& value, const fs::path& folder) {
  std::string hashes;
  for (const json& item : value.is_array() ? value : json::array({value})) {
    const std::string word = read_name(item, "\"baseline\"");
    std::vector<ModuleSpec> chosen;
    if (const std::optional<std::string> device = device_for_source(word)) {
      hashes += sha256(read_file(folder / word, kMaxSourceBytes));
      chosen.push_back({.device = *device, .source = (folder / word).lexically_normal()});
    }
    for (const ModuleSpec& module : problem.modules) {
      if (module.role == word && (word == "optimized" || word == "baseline"))
        chosen.push_back(module);
    }
    if (chosen.empty())
      wrong_kind("\"baseline\"", item, R"(a .cu or .cpp file, or the task's "optimized" kernel)");
    for (ModuleSpec& module : chosen) {
      const bool has_starter = problem.module("starter", module.device) != nullptr;
      for (ModuleSpec& old : problem.modules) {
        if (old.role == "baseline" && old.device == module.device)
          old.role = has_starter ? "replaced" : "starter";
      }
      module.role = "baseline";
      problem.modules.push_back(std::move(module));
    }
  }
  return hashes;
}

void replace_cases(ProblemSpec& problem, const json& object, const fs::path& file) {
  json config{{"task", "given"}};
  for (const char* key : {"cases", "checks", "dtype", "distribution", "tolerance"}) {
    if (const json* value = member(object, key)) config[key] = *value;
  }
  if (config.size() == 1) return;
  const Task& task = contract_of(problem);
  problem.config = parse_config(config.dump(), problem.name, std::nullopt,
                                [&](std::string_view) -> const Task& { return task; });
  problem.config.name = file.filename();
  problem.config_file.clear();
  problem.suite = "full";
}

/// A number, or a list of sizes, as Python writes it.
std::string python_value(const json& value, const std::string& name) {
  if (value.is_number() || (value.is_string() && parse_number(value.get<std::string>()))) {
    // A size must reach Python as an int, even if it was typed as 32.0 or "32".
    const double number = read_number(value, name);
    if (std::isfinite(number)) return fmt::format("{}", number);
  }
  if (!value.is_array() || value.empty() || value.size() > kMaxRank)
    wrong_kind(in_quotes(name), value, "a number, or a list of sizes");
  std::vector<std::string> sizes;
  for (const json& size : value) sizes.push_back(std::to_string(read_size(size)));
  return fmt::format("({}{})", join(sizes, ","), sizes.size() == 1 ? "," : "");
}

ResizedReference read_resized(const json& object, ProblemSpec problem, const ModelSpec& model) {
  check_keys(object, "a reference's case", {"sizes", "hidden"});
  const json& sizes = required(object, "sizes");
  if (!sizes.is_object() || sizes.empty())
    wrong_kind("\"sizes\"", sizes, R"(the reference's constants, like {"batch_size": 7})");
  std::string& source = problem.model.emplace(model).file.source;
  std::string identity = source;  // stored records hold its hash, so it has the bare values
  std::vector<std::string> settings;
  for (const auto& [name, size] : sizes.items()) {
    const std::string value = python_value(size, name);
    source = with_value(source, name, value);
    identity = with_constant(identity, name, value);
    settings.push_back(fmt::format("{}={}", name, value));
  }
  problem.config.sha256 = sha256(identity);
  return {join(settings, ","), read_flag(object, "hidden"),
          std::make_shared<const ProblemSpec>(std::move(problem))};
}

std::vector<ResizedReference> read_resized_cases(const json& object, const ProblemSpec& problem,
                                                 const ModelSpec& model) {
  for (const char* key : {"baseline", "checks", "dtype", "distribution", "tolerance"}) {
    if (member(object, key) != nullptr)
      throw UsageError(fmt::format("\"{}\" is for a task, and this is a PyTorch reference", key));
  }
  std::vector<ResizedReference> cases;
  for (const json& item : read_list(object, "cases", kMaxResizedCases)) {
    try {
      ResizedReference resized = read_resized(item, problem, model);
      if (std::ranges::count(cases, resized.id, &ResizedReference::id) > 0)
        throw UsageError("another case has the same sizes");
      cases.push_back(std::move(resized));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("case {}: {}", cases.size() + 1, error.what()));
    }
  }
  std::ranges::stable_sort(cases, {}, &ResizedReference::hidden);
  return cases;
}

std::string read_description(const json& object) {
  const json* text = member(object, "description");
  if (text == nullptr) return "";
  if (!text->is_string() || text->get_ref<const std::string&>().size() > kMaxDescriptionBytes)
    wrong_kind("\"description\"", *text,
               fmt::format("a text of up to {} bytes", kMaxDescriptionBytes));
  return *text;
}

}  // namespace

json read_list(const json& object, const char* key, size_t most) {
  const json* list = member(object, key);
  if (list == nullptr) return json::array();
  if (!list->is_array() || list->size() > most)
    wrong_kind(in_quotes(key), *list, fmt::format("a list of at most {} items", most));
  return *list;
}

ContestProblem read_contest_problem(const json& object, const fs::path& file,
                                    const Catalog& built_in) {
  check_keys(object, "a problem",
             {"source", "name", "title", "description", "cases", "checks", "suite", "dtype",
              "distribution", "tolerance", "baseline", "mode"});
  ProblemSpec problem = read_source(object, file.parent_path(), built_in);
  if (const json* name = member(object, "name")) problem.name = read_identifier(*name, "\"name\"");
  // It is the organiser's: its name identifies it, and what lies beside it is not for entries.
  problem.code_sha256.clear();
  problem.public_folder.clear();

  ContestProblem given{.title = optional_name(object, "title"),
                       .description = read_description(object)};
  json judging = object;
  for (const char* key : {"title", "description"}) judging.erase(key);
  std::string hashed = judging.dump();
  if (problem.contract) {
    if (member(object, "mode") != nullptr)
      throw UsageError("\"mode\" is for a PyTorch reference, and this is a task");
    if (const json* baseline = member(object, "baseline"))
      hashed += replace_baseline(problem, *baseline, file.parent_path());
    replace_cases(problem, object, file);
  }
  if (const std::string suite = optional_name(object, "suite"); !suite.empty()) {
    const std::vector<std::string> known = suite_names(own_config(problem, std::nullopt));
    problem.suite = known[find_name("suite", suite, known)];
  }
  if (const std::optional<ModelSpec>& model = problem.model; model && !problem.contract)
    given.resized = read_resized_cases(object, problem, *model);
  given.sha256 = sha256(hashed);
  given.problem = std::make_shared<const ProblemSpec>(std::move(problem));
  return given;
}

}  // namespace kjudge
