#include "formats/problem_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "formats/formats.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

class Search {
 public:
  ProblemSet found;

  void visit(const fs::path& path) {
    if (++visited_ > kMaxProblemSetItems) {
      throw UsageError(fmt::format("the folder of problems holds more than the limit of {} items",
                                   kMaxProblemSetItems));
    }
    std::error_code ignored;
    const bool is_folder = fs::is_directory(fs::symlink_status(path, ignored));
    if (!is_folder && visited_ > 1 && !has_extension(path, ".json")) return;
    if (is_known_by_its_files(path) && read(path, is_folder)) return;
    if (!fs::is_directory(path, ignored)) return;
    for (const fs::path& item : items_of(path)) visit(item);
  }

 private:
  /// False if the search should go on below it, as it must at the root of a whole data set.
  bool read(const fs::path& path, bool is_folder) {
    try {
      std::optional<ProblemSpec> problem = read_problem({.path = path});
      if (problem) add(std::move(*problem), path);
      return true;
    } catch (const UsageError& error) {
      std::error_code ignored;
      if (is_folder && fs::is_directory(path / "definitions", ignored)) return false;
      found.left_out.emplace_back(error.what());
      return true;
    }
  }

  void add(ProblemSpec problem, const fs::path& path) {
    const auto name_of = [](const ProblemSpec& one) { return fold_name(one.name); };
    if (std::ranges::count(found.problems, name_of(problem), name_of) == 0)
      return found.problems.push_back(std::move(problem));
    found.left_out.push_back(fmt::format("{}: an earlier problem is called {} too",
                                         printable(path.string()), printable(problem.name)));
  }

  size_t visited_ = 0;
};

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

}  // namespace

ProblemSet find_problem_set(const fs::path& root) {
  Search search;
  search.visit(root);
  return std::move(search.found);
}

ProblemPtr problem_named_in(const fs::path& file, const Catalog& catalog) {
  const auto is_a_platforms = [](const ProblemPtr& one) {
    return one && one->model && !one->model->takes_model_new;
  };
  const bool is_json = has_extension(file, ".json");
  if (!(is_json || is_python_file(file)) || std::ranges::none_of(catalog.tasks(), is_a_platforms))
    return nullptr;
  const std::string source = read_plain_file(file, kMaxSourceBytes).value_or("");
  std::string name = is_json ? "" : leaderboard_named_in(source);
  if (is_json) {
    const nlohmann::json solution = nlohmann::json::parse(source, nullptr, false);
    if (solution.contains("spec") && solution.contains("definition") &&
        solution["definition"].is_string())
      name = solution["definition"];
  }
  ProblemPtr problem = catalog.named(name);
  return is_a_platforms(problem) ? problem : nullptr;
}

}  // namespace kjudge
