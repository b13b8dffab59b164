// GPUCodeForces' format: a folder that holds a PyTorch reference and an entry for it.
#include <fmt/core.h>

#include "code/reference_code.hpp"
#include "formats/contest_folder.hpp"
#include "formats/problem_set.hpp"
#include "formats/pytorch_reference.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A word with a slash counts even if nothing is there, so that the error is about the folder.
bool names_folder(const ProblemQuery& query) {
  std::error_code ignored;
  return query.path.native().find('/') != std::string::npos ||
         fs::is_directory(query.path, ignored);
}

/// This format gets the paths that no other takes, so it is the one to explain their near misses.
fs::path reference_in(const fs::path& path) {
  try {
    return find_reference(path);
  } catch (const UsageError&) {
    const std::string shown = printable(path.string());
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && is_known_by_its_files("." / path.parent_path()))
      throw UsageError(fmt::format("{} is a part of a problem; name its folder", shown));
    const ProblemSet below = find_problem_set(path);
    if (below.size() == 0) throw;
    throw UsageError(fmt::format("{} holds {}; name one, as `kjudge list {}` shows them", shown,
                                 counted(static_cast<int64_t>(below.size()), "problem"),
                                 printable(shell_quote(path.native()))));
  }
}

ProblemSpec read_contest_folder(const ProblemQuery& query) {
  const fs::path& folder = query.path;
  const fs::path reference =
      query.reference.empty() ? reference_in(folder) : fs::path(query.reference);
  // The contest's runner calls eval().
  ProblemSpec problem = read_pytorch_reference(reference, query, "eval");
  problem.name = folder_name(folder);
  problem.model->platform = problem.model->details = "gpucodeforces";
  problem.operator_name = operator_name(reference.stem().native(), problem.model->file.source);
  problem.code_sha256 = code_sha256(problem.model->file.source);
  problem.public_folder = folder;
  problem.arguments.insert(problem.arguments.begin(), "." / folder / "");
  if (query.wants_entry) problem.entries = {find_entry(folder)};
  return problem;
}

}  // namespace

ProblemFormat gpucodeforces_format() { return {names_folder, read_contest_folder}; }

}  // namespace kjudge
