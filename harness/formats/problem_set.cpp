#include "formats/problem_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/formats.hpp"
#include "formats/kernelbench_levels.hpp"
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
    const bool is_folder = fs::is_directory(path, ignored);
    if (!is_folder && visited_ > 1 && !has_extension(path, ".json")) return;
    if (is_known_by_its_files(path) && read(path, is_folder)) return;
    // A link could make a loop, or draw in a whole disk.
    if (!is_folder || (visited_ > 1 && fs::is_symlink(path, ignored))) return;
    if (is_level(path)) {
      for (const auto& [number, file] : level_files(path)) found.level_files.push_back(file);
    }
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

}  // namespace

ProblemSet find_problem_set(const fs::path& root) {
  Search search;
  search.visit(root);
  return std::move(search.found);
}

}  // namespace kjudge
