#include "formats/entry_files.hpp"

#include <fmt/core.h>

#include "formats/contest_folder.hpp"
#include "formats/kernelbench_levels.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

fs::path find_problem(const fs::path& problems, ProblemNumber number) {
  const std::map<uint64_t, fs::path> files = level_problems(problems, number.level);
  if (files.contains(number.problem)) return files.at(number.problem);
  throw UsageError(fmt::format("--problems {} has no level{}/{}_*.py", printable(problems.string()),
                               number.level, number.problem));
}

fs::path readable(fs::path file) {
  read_file(file, kMaxSourceBytes);
  return file;
}

fs::path inside(const fs::path& folder, fs::path file) {
  if (stays_within(file, folder)) return file;
  throw UsageError(fmt::format("{} is a link out of its folder", printable(file.string())));
}

/// A link may lead to any of the judge's own files, and Python's error would quote a line of it. So
/// the sandbox is shown the file only if that is an entry.
fs::path if_an_entry(const BatchItem& item) {
  if (!item.linked || defines_entry(item.path)) return item.path;
  throw UsageError(fmt::format("{} leads by a link to a file that defines no ModelNew",
                               printable(item.path.string())));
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
      files.all = {files.source = if_an_entry(item), files.reference};
    } else {
      if (device_for_source(item.path)) files.all = headers_beside(item.path);
      files.all.push_back(files.source = item.path);
    }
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

std::string stamps_of(const ItemFiles& files) {
  return files.defect.empty() ? change_stamps(files.all) : "";
}

}  // namespace kjudge
