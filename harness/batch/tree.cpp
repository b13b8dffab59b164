#include "batch/tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "submission/belongings.hpp"
#include "submission/contest_folder.hpp"
#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "tasks/task.hpp"

namespace kjudge {
namespace {

using Layout = BatchItem::Layout;

struct ProblemNumber {
  uint64_t level;
  uint64_t problem;
};

std::optional<ProblemNumber> kernelbench_number(const fs::path& file) {
  const std::vector<std::string> words = split(file.filename().string(), '_');
  if (words.size() != 7 || words[0] != "level" || words[2] != "problem" || words[4] != "sample" ||
      words[6] != "kernel.py") {
    return std::nullopt;
  }
  const auto level = parse_whole(words[1]);
  const auto problem = parse_whole(words[3]);
  if (!level || !problem) return std::nullopt;
  return ProblemNumber{*level, *problem};
}

/// `problems` may be KernelBench's checkout, its folder of levels, or one level.
fs::path find_problem(const fs::path& problems, ProblemNumber number) {
  const std::string level = fmt::format("level{}", number.level);
  for (const fs::path& folder :
       {problems / level, problems / "KernelBench" / level, problems / ".." / level}) {
    if (!fs::is_directory(folder)) continue;
    for (const fs::path& file : items_of(folder)) {
      const std::string name = file.filename();
      if (name.starts_with(fmt::format("{}_", number.problem)) && name.ends_with(".py"))
        return file.lexically_normal();
    }
  }
  throw UsageError(fmt::format("--problems {} has no {}/{}_*.py", printable(problems.string()),
                               level, number.problem));
}

bool is_python(const fs::path& file) { return file.extension() == ".py"; }

const Task* task_of_this_name(const fs::path& file) {
  return is_python(file) || device_for_source(file) ? task_named(file.stem().string()) : nullptr;
}

/// "S1".
bool is_season(const std::string& name) {
  return name.starts_with('S') && parse_whole(name.substr(1));
}

bool holds_a_pair(const fs::path& folder) {
  try {
    return !find_entry(folder).empty() && !find_reference(folder).empty();
  } catch (const UsageError&) {
    return false;
  }
}

class Search {
 public:
  explicit Search(const fs::path& root) : tree{root} {
    search(root, items_of(root), folder_name(root), "");
  }

  Tree tree;

 private:
  std::string id_of(const fs::path& path) const { return path.lexically_relative(tree.root); }
  void leave_out(const fs::path& path, std::string_view reason) {
    tree.left_out.push_back(fmt::format("{}: {}", id_of(path), reason));
  }

  void search(const fs::path& folder, const std::vector<fs::path>& items, const std::string& name,
              const std::string& parent_name) {
    const bool could_be_entry = folder != tree.root && std::ranges::any_of(items, is_python);
    const BatchItem as_entry{Layout::kContestFolder, id_of(folder), folder, name, name};
    if (could_be_entry && is_season(parent_name) && std::ranges::none_of(items, task_of_this_name))
      return tree.items.push_back(as_entry);

    const size_t found_before = tree.items.size();
    std::vector<fs::path> files;
    for (const fs::path& item : items) {
      std::error_code ignored;
      fs::is_directory(item, ignored) ? descend(item, name) : files.push_back(item);
    }
    // A folder with entries below it is none itself, or one stray file would hide them all.
    if (could_be_entry && tree.items.size() == found_before &&
        std::ranges::none_of(files,
                             [](auto& file) { return kernelbench_number(file).has_value(); }) &&
        (std::ranges::count(files, folder / "run_code.py") > 0 || holds_a_pair(folder))) {
      return tree.items.push_back(as_entry);
    }
    for (const fs::path& file : files) consider(file, name);
  }

  void descend(const fs::path& folder, const std::string& parent_name) {
    if (folder.filename() == "include") return;
    if (fs::is_symlink(folder)) return leave_out(folder, "links are not followed");
    if (is_task_folder(folder)) return leave_out(folder, "it is a task's folder");
    try {
      search(folder, items_of(folder), folder.filename(), parent_name);
    } catch (const UsageError& error) {
      leave_out(folder, error.what());
    }
  }

  void consider(const fs::path& file, const std::string& author) {
    BatchItem item{Layout::kTaskFile, id_of(file), file, author, ""};
    std::error_code ignored;
    const bool plain = fs::is_regular_file(fs::symlink_status(file, ignored));
    if (const auto number = kernelbench_number(file)) {
      item.layout = Layout::kKernelBench;
      item.task = fmt::format("level_{}_problem_{}", number->level, number->problem);
    } else if (const Task* named = task_of_this_name(file)) {
      item.task = named->name;
    } else if (!device_for_source(file)) {
      return;
    } else if (const Task* guess = plain ? guess_task(file) : nullptr) {
      item.task = guess->name;
    }
    if (!plain) return leave_out(file, "it is a link, or no plain file");
    if (item.task.empty())
      return leave_out(file, "neither its name nor its first line names a task");
    tree.items.push_back(item);
  }
};

void find_contest_files(const fs::path& folder, ItemFiles& files) {
  files.all = own_items_of(folder);
  files.source = find_entry(folder);
  files.reference = find_reference(folder);
  for (const fs::path& file : {files.source, files.reference}) {
    if (stays_within(file, folder)) continue;
    throw UsageError(fmt::format("{} is a link out of its folder", printable(file.string())));
  }
}

}  // namespace

std::string BatchItem::device() const {
  return on_native_task() ? device_for_source(path).value_or("") : "";
}

Tree find_items(const fs::path& root) {
  Tree tree = Search(root).tree;
  std::ranges::sort(tree.items, {}, &BatchItem::id);
  return tree;
}

ItemFiles find_files(const BatchItem& item, const fs::path& problems) {
  ItemFiles files{.source = item.path};
  try {
    if (item.layout == Layout::kContestFolder) {
      find_contest_files(item.path, files);
    } else {
      if (device_for_source(item.path)) files.all = headers_beside(item.path);
      files.all.push_back(item.path);
    }
    find_submissions({files.source});
    if (const auto number = kernelbench_number(item.path);
        number && item.layout == Layout::kKernelBench) {
      files.verdict = Verdict::kJudgeError;  // the rest is not the author's doing
      files.all.push_back(files.reference = find_problem(problems, *number));
      read_file(files.reference, kMaxSourceBytes);
    }
  } catch (const UsageError& error) {
    return {.defect = error.what(), .verdict = files.verdict};
  }
  return files;
}

bool Shard::holds(const BatchItem& item) const {
  return std::stoull(sha256(item.id).substr(0, 15), nullptr, 16) % count == index;
}

Shard parse_shard(std::string_view text) {
  const size_t slash = std::min(text.find('/'), text.size());
  const auto index = parse_whole(text.substr(0, slash));
  const auto count = parse_whole(text.substr(std::min(slash + 1, text.size())));
  if (!index || !count || *index >= *count) {
    throw UsageError(fmt::format(
        "--shard is {}, but must be I/N with I from 0 to N - 1, such as 0/4", in_quotes(text)));
  }
  return {*index, *count};
}

}  // namespace kjudge
