// GPUCodeForces' format: a folder that holds a PyTorch reference and an entry for it.
#include "code/reference_code.hpp"
#include "formats/contest_folder.hpp"
#include "formats/pytorch_reference.hpp"

namespace kjudge {
namespace {

/// A word with a slash counts even if nothing is there, so that the error is about the folder.
bool names_folder(const ProblemQuery& query) {
  std::error_code ignored;
  return query.path.native().find('/') != std::string::npos ||
         fs::is_directory(query.path, ignored);
}

ProblemSpec read_contest_folder(const ProblemQuery& query) {
  const fs::path& folder = query.path;
  const fs::path reference =
      query.reference.empty() ? find_reference(folder) : fs::path(query.reference);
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
