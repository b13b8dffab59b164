#include "formats/platform_entry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::array kEntryFunctions{"def solve(", "def solution(", "def custom_kernel(",
                                     "def run("};

std::string leaderboard_named_in(const std::string& source) {
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(std::min(line.find("#!"), line.size())));
    std::string mark;
    std::string key;
    std::string name;
    words >> mark >> key >> name;
    if (caseless_name(mark) == "#!popcorn" && caseless_name(key) == "leaderboard") return name;
  }
  return "";
}

std::string definition_named_in(const std::string& source) {
  const nlohmann::json solution = nlohmann::json::parse(source, nullptr, false);
  const bool is_solution = solution.contains("spec") && solution.contains("definition") &&
                           solution["definition"].is_string();
  return is_solution ? solution["definition"] : "";
}

bool has_a_platforms_form(const fs::path& file, const std::string& source) {
  const auto has = [&](const char* words) { return source.find(words) != std::string::npos; };
  if (device_for_source(file)) return !has("kj_solve");
  if (!is_python_file(file)) return has("\"spec\"") && has("\"sources\"");
  return !has("ModelNew") && std::ranges::any_of(kEntryFunctions, has);
}

/// LeetGPU's folders are numbered, as in 1_vector_add, and its entries seldom are.
std::string without_number(const std::string& name) {
  const size_t end = name.find('_');
  return end != std::string::npos && parse_whole(name.substr(0, end)) ? name.substr(end + 1) : name;
}

/// Two platforms may have a problem of one name, and then the function that it asks for tells.
PlatformEntry find_problem(const std::string& name, const std::string& source,
                           const Catalog& catalog) {
  std::vector<ProblemPtr> found;
  std::ranges::copy_if(catalog.tasks(), std::back_inserter(found), [&](const ProblemPtr& one) {
    return is_of_a_platform(*one) && (fold_name(one->name) == fold_name(name) ||
                                      fold_name(without_number(one->name)) == fold_name(name));
  });
  const auto lacks_function = [&](const ProblemPtr& one) {
    const std::string& function = one->model->entry_point;
    return !function.empty() && source.find(function + '(') == std::string::npos;
  };
  if (!std::ranges::all_of(found, lacks_function)) std::erase_if(found, lacks_function);
  const ProblemPtr named = catalog.named(name);
  if (std::ranges::count(found, named) > 0) return {named};
  if (found.size() == 1) return {found.front()};
  if (found.empty()) return {nullptr, fmt::format("no problem is called {}", in_quotes(name))};
  std::vector<std::string> names(found.size());
  std::ranges::transform(found, names.begin(), [](const ProblemPtr& one) { return one->name; });
  return {nullptr, "it may be for " + printable(join(names, " or "))};
}

}  // namespace

bool is_of_a_platform(const ProblemSpec& problem) {
  return problem.model && !problem.model->platform.empty() && !problem.model->takes_model_new;
}

std::optional<PlatformEntry> as_platform_entry(const fs::path& file, const Catalog& catalog) {
  const bool is_json = has_extension(file, ".json");
  if (!is_json && !is_python_file(file) && !device_for_source(file)) return std::nullopt;
  if (std::ranges::none_of(catalog.tasks(), [](auto& one) { return is_of_a_platform(*one); }))
    return std::nullopt;
  const std::string source = read_plain_file(file, kMaxSourceBytes).value_or("");
  const std::string stated = is_json ? definition_named_in(source) : leaderboard_named_in(source);
  if (stated.empty() && !has_a_platforms_form(file, source)) return std::nullopt;
  const PlatformEntry by_name = find_problem(file.stem(), source, catalog);
  if (stated.empty() && !by_name.problem && catalog.named(file.stem().string()))
    return std::nullopt;
  if (stated.empty() && is_json && !by_name.problem)
    return PlatformEntry{nullptr, "it is not valid JSON, or names no definition"};
  if (stated.empty()) return by_name;
  // A leaderboard may have been renamed, and then the file's name can still say which is meant.
  const PlatformEntry by_words = find_problem(stated, source, catalog);
  return by_words.problem || !by_name.problem ? by_words : by_name;
}

}  // namespace kjudge
