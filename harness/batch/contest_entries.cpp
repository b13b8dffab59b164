#include "batch/contest_entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "code/reference_code.hpp"
#include "code/sketch.hpp"
#include "formats/contest_folder.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A larger file is data or a library, and says nothing of who wrote the kernel.
constexpr size_t kMostCodeBytes = size_t{1} << 20;

std::string code_in(const fs::path& file) {
  return read_plain_file(file, kMostCodeBytes).value_or("");
}

fs::path if_found(fs::path (*find)(const fs::path&), const fs::path& folder) {
  try {
    return find(folder);
  } catch (const UsageError&) {
    return {};
  }
}

/// By the folder's name, by its reference's code, or by the names of its files.
ProblemPtr problem_of_folder(const fs::path& folder, const Catalog& catalog,
                             const std::multimap<std::string, ProblemPtr>& by_code) {
  if (ProblemPtr named = catalog.named(folder_name(folder))) return named;
  const fs::path reference = if_found(find_reference, folder);
  if (const std::string code = code_sha256(code_in(reference)); by_code.count(code) == 1)
    return by_code.find(code)->second;
  for (const fs::path& file : {if_found(find_entry, folder), reference}) {
    if (ProblemPtr guess = file.empty() ? nullptr : catalog.guess(file)) return guess;
  }
  return nullptr;
}

}  // namespace

void assign_problems(Tree& tree, const Contest& contest, const Catalog& catalog) {
  if (contest.problems.empty()) return;
  std::multimap<std::string, ProblemPtr> by_code;
  for (const ProblemPtr& problem : catalog.tasks()) {
    if (problem->model) by_code.emplace(code_sha256(problem->model->file.source), problem);
  }
  for (BatchItem& item : tree.items) {
    item.in_contest = item.on_native_task();
    if (!item.is_folder()) continue;
    if (const ProblemPtr problem = problem_of_folder(item.path, catalog, by_code)) {
      item.task = problem->name;
      item.in_contest = true;
    }
  }
  std::erase_if(tree.items, [&](const BatchItem& item) {
    if (item.in_contest || contest.own_references) return false;
    tree.left_out.push_back(
        fmt::format("{}: it is for none of the contest's problems; name it after one of: {}",
                    item.id, first_few(contest.ranking.set_problems)));
    return true;
  });
}

std::string sketch_entry(const ItemFiles& files, const ProblemSpec* problem) {
  Shingles own;
  Shingles given;
  for (const fs::path& file : files.all) {
    const bool python = is_python_file(file);
    const std::string code = code_in(file);
    if (python && file != files.source) {
      // A reference, a runner or an older version is not what was judged.
      if (code.find("get_inputs") != std::string::npos) add_shingles(code, true, given);
    } else if (python || device_for_source(file) || has_extension(file, ".cuh") ||
               has_extension(file, ".h") || has_extension(file, ".hpp")) {
      add_shingles(code, python, own);
    }
  }
  if (problem == nullptr) return sketch_of(own, given);
  if (problem->model) add_shingles(problem->model->file.source, true, given);
  for (const ModuleSpec& module : problem->modules) {
    if (module.role == "starter" || module.role == "baseline")
      add_shingles(code_in(module.source), false, given);
  }
  return sketch_of(own, given);
}

ProblemRecord identify_reference(const fs::path& reference) {
  const std::string source = read_plain_file(reference, kMaxSourceBytes).value_or("");
  return {operator_name(reference.stem().native(), source), code_sha256(source)};
}

}  // namespace kjudge
