#include "formats/entry_files.hpp"

#include <fmt/core.h>

#include "formats/contest_folder.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// `problems` may be KernelBench's checkout, its folder of levels, or one level.
fs::path find_problem(const fs::path& problems, ProblemNumber number) {
  const std::string level = fmt::format("level{}", number.level);
  for (const fs::path& parent : {problems, item_named(problems, "KernelBench"), problems / ".."}) {
    const fs::path folder = item_named(parent, level);
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) continue;
    for (const fs::path& file : items_of(folder)) {
      const std::string name = file.filename();
      if (name.starts_with(fmt::format("{}_", number.problem)) && is_python_file(file))
        return file.lexically_normal();
    }
  }
  throw UsageError(fmt::format("--problems {} has no {}/{}_*.py", printable(problems.string()),
                               level, number.problem));
}

fs::path readable(fs::path file) {
  read_file(file, kMaxSourceBytes);
  return file;
}

fs::path inside(const fs::path& folder, fs::path file) {
  if (stays_within(file, folder)) return file;
  throw UsageError(fmt::format("{} is a link out of its folder", printable(file.string())));
}

}  // namespace

ItemFiles find_files(const BatchItem& item, const fs::path& problems) {
  ItemFiles files;
  try {
    // The reference first, so that a refusal is listed under its problem.
    if (item.layout == BatchItem::Layout::kContestFolder) {
      if (!item.in_contest) files.reference = inside(item.path, find_reference(item.path));
      files.source = inside(item.path, find_entry(item.path));
      files.all = own_items_of(item.path);
      hidden_items_below(files.all);  // too many are a defect
    } else if (item.layout == BatchItem::Layout::kKernelBench) {
      files.verdict = Verdict::kJudgeError;  // a missing problem is not the author's fault
      files.reference = readable(find_problem(problems, item.problem));
      files.verdict = Verdict::kCompileError;
      files.all = {files.source = item.path, files.reference};
    } else {
      if (device_for_source(item.path)) files.all = headers_beside(item.path);
      files.all.push_back(files.source = item.path);
    }
    files.stamps = change_stamps(files.all);
    find_submissions({files.source});
    if (!files.reference.empty()) check_python_path(files.reference);
  } catch (const UsageError& error) {
    files.defect = error.what();
  }
  return files;
}

void check_problems(const Tree& tree, const std::string& problems) {
  std::string first_defect;
  for (const BatchItem& item : tree.items) {
    if (item.layout != BatchItem::Layout::kKernelBench) continue;
    if (problems.empty()) {
      throw UsageError(
          "KernelBench's samples need --problems DIR, with the folder that holds level1 and the "
          "rest");
    }
    const ItemFiles files = find_files(item, problems);
    if (!files.reference.empty()) return;
    if (first_defect.empty()) first_defect = files.defect;
  }
  if (!first_defect.empty()) throw UsageError(first_defect + ", nor any other sample's problem");
}

bool has_changed(const ItemFiles& files) {
  return files.defect.empty() && change_stamps(files.all) != files.stamps;
}

}  // namespace kjudge
