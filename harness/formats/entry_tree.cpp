#include "formats/entry_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "formats/contest_folder.hpp"
#include "formats/platform_entry.hpp"
#include "formats/task_folder.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/kernelbench_sample.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using Layout = BatchItem::Layout;

bool is_sample(const fs::path& file) { return sample_number(file).has_value(); }

ProblemPtr task_of_this_name(const fs::path& file, const Catalog& catalog) {
  return is_python_file(file) || device_for_source(file) ? catalog.named(file.stem().string())
                                                         : nullptr;
}

/// Whether a folder is named as a contest's season, such as "S1".
bool is_season(const std::string& name) {
  // A small s takes at most two digits, since an author's folder may be a student's number.
  const bool opens = name.starts_with('S') || (name.starts_with('s') && name.size() <= 3);
  return opens && parse_whole(name.substr(1));
}

/// What makes a folder look like a contest entry.
struct Marks {
  fs::path folder;
  bool owned = false;  ///< it is an S1/ID, or lies in one
  bool reference = false;
  bool pair = false;  ///< a reference and an entry
};

Marks marks_of(const fs::path& folder, bool owned) {
  Marks marks{folder, owned};
  try {
    marks.reference = !find_reference(folder).empty();
    marks.pair = !find_entry(folder).empty();
    return marks;
  } catch (const UsageError&) {
    return marks;
  }
}

/// Whether an item inside a contest folder is a submission of its own, and not that entry's
/// helper, its extension's source or an older copy.
bool stands_alone(const BatchItem& item, const Marks& around, const Catalog& catalog) {
  if (!item.on_native_task()) return !around.pair || !around.owned;
  if (!is_python_file(item.path)) return mentions(item.path, "kj_solve");
  if (!around.owned && item.path.parent_path() != around.folder) return true;
  return !around.reference && task_of_this_name(item.path, catalog) != nullptr;
}

class Search {
 public:
  /// Searches only `folder`, which is `root` or lies below it.
  Search(const fs::path& root, const fs::path& folder, const std::string& owner,
         const Catalog& catalog)
      : tree{root}, catalog_(catalog) {
    search(folder, folder_name(folder), owner);
  }

  Tree tree;

 private:
  std::string id_of(const fs::path& path) const { return path.lexically_relative(tree.root); }
  void leave_out(const fs::path& path, std::string_view reason) {
    tree.left_out.push_back(fmt::format("{}: {}", id_of(path), reason));
  }

  /// `owner` is the ID of the S1/ID that is this folder or holds it, if there is one.
  void search(const fs::path& folder, const std::string& name, const std::string& owner) {
    const std::vector<fs::path> items = items_of(folder);
    const size_t found_before = tree.items.size();
    const size_t left_before = tree.left_out.size();
    const bool has_seasons =
        std::ranges::any_of(items, [](auto& item) { return is_season(item.filename()); });
    for (const fs::path& item : items) {
      std::error_code ignored;
      if (!fs::is_directory(item, ignored)) {
        consider(item, name);
      } else if (has_seasons && has_name(item, "example")) {
        leave_out(item, "it is the contest's example");
      } else {
        descend(item, owner.empty() && is_season(name) ? item.filename().string() : owner);
      }
    }
    if (folder == tree.root) return;
    const bool in_season = !owner.empty() && is_season(folder_name(folder.parent_path()));
    const Marks marks =
        std::ranges::any_of(items, is_sample) ? Marks{folder} : marks_of(folder, !owner.empty());
    const auto is_runner = [](const fs::path& item) { return has_name(item, "run_code.py"); };
    if (!marks.pair && !in_season && std::ranges::none_of(items, is_runner)) return;

    const auto found = tree.items.begin() + static_cast<ptrdiff_t>(found_before);
    const auto alone = [&](const BatchItem& item) { return stands_alone(item, marks, catalog_); };
    // An entry sees all that its folder holds, which must not be the entries of others.
    const auto rules_it_out = [&](const BatchItem& item) {
      const bool same_author =
          marks.owned || (item.on_native_task() && item.path.parent_path() == folder);
      return alone(item) && !(marks.pair && same_author);
    };
    if (std::any_of(found, tree.items.end(), rules_it_out)) {
      if (marks.pair)
        leave_out(folder, "its own Python files, since there are submissions below it");
      return;
    }
    tree.items.erase(std::remove_if(found, tree.items.end(), std::not_fn(alone)), tree.items.end());
    tree.left_out.resize(left_before);
    tree.items.push_back(
        {Layout::kContestFolder, id_of(folder), folder, owner.empty() ? name : owner, name});
  }

  void descend(const fs::path& folder, const std::string& owner) {
    std::error_code ignored;
    if (has_name(folder, "include")) return;
    const auto holds = [&](const char* name) {
      return fs::exists(item_named(folder, name), ignored);
    };
    try {
      if (fs::is_symlink(folder, ignored)) return follow_run(folder);
      if (is_task_folder(folder) &&
          (holds("reference.cpp") || (holds("reference.py") && holds("config.json"))))
        return leave_out(folder, "it is a task's folder");
      search(folder, folder.filename(), owner);
    } catch (const UsageError& error) {
      leave_out(folder, error.what());
    }
  }

  /// Takes only the samples that lie directly in the linked folder. Since nothing below it is
  /// searched, no link can make a loop or draw in a whole disk.
  void follow_run(const fs::path& link) {
    std::vector<fs::path> files = items_of(link);
    std::erase_if(files, std::not_fn(is_sample));
    if (files.empty()) leave_out(link, "links are not followed, but to KernelBench's samples");
    for (const fs::path& file : files) add_sample(file, link.filename(), /*in_link=*/true);
  }

  void add_sample(const fs::path& file, const std::string& author, bool in_link) {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored))
      return leave_out(file, "it is no plain file, nor a link that leads to one");
    const SampleNumber number = sample_number(file).value_or(SampleNumber());
    tree.items.push_back({.layout = Layout::kKernelBench,
                          .id = id_of(file),
                          .path = file,
                          .author = author,
                          .task = fmt::format("level_{}_problem_{}", number.level, number.problem),
                          .problem = {number.level, number.problem},
                          .linked = in_link || fs::is_symlink(file, ignored)});
  }

  void consider(const fs::path& file, const std::string& author) {
    if (is_sample(file)) return add_sample(file, author, /*in_link=*/false);
    BatchItem item{Layout::kTaskFile, id_of(file), file, author, ""};
    std::error_code ignored;
    const bool plain = fs::is_regular_file(fs::symlink_status(file, ignored));
    const auto entry = plain ? as_platform_entry(file, catalog_) : std::nullopt;
    if (entry && !entry->problem) return leave_out(file, entry->why_none);
    if (const ProblemPtr named = entry ? entry->problem : task_of_this_name(file, catalog_)) {
      item.task = named->name;
    } else if (!device_for_source(file) &&
               !(plain && is_python_file(file) && defines_entry(file))) {
      return;
    } else if (const ProblemPtr guess = plain ? catalog_.guess(file) : nullptr) {
      item.task = guess->name;
    }
    if (!plain) return leave_out(file, "it is a link, or no plain file");
    if (item.task.empty())
      return leave_out(file, "neither its name nor its first line names a task");
    tree.items.push_back(item);
  }

  const Catalog& catalog_;
};

/// A link to another folder's submission would show an entrant a rival's code, and take its credit.
void leave_out_borrowed(Tree& tree) {
  if (std::ranges::none_of(tree.items, &BatchItem::linked)) return;
  std::error_code ignored;
  std::map<fs::path, fs::path> ids;  // by real path
  for (const BatchItem& item : tree.items) {
    if (!item.linked) ids.emplace(fs::canonical(item.path, ignored), item.id);
  }
  std::erase_if(tree.items, [&](const BatchItem& item) {
    if (!item.linked) return false;
    for (fs::path real = fs::canonical(item.path, ignored); real.has_relative_path();
         real = real.parent_path()) {
      const auto owner = ids.find(real);
      if (owner == ids.end()) continue;
      if (owner->second.parent_path() == fs::path(item.id).parent_path()) return false;
      tree.left_out.push_back(
          fmt::format("{}: it leads to the submission {}; judge its run in a batch of its own",
                      item.id, owner->second.native()));
      return true;
    }
    return false;
  });
}

/// The tree of just this folder, if it is one contest entry.
std::optional<Tree> as_one_entry(const fs::path& given, const Catalog& catalog) {
  const fs::path folder = (fs::absolute(given) / "").lexically_normal().parent_path();
  fs::path root = folder.parent_path();
  std::string owner;
  for (const fs::path& id : {folder.parent_path(), folder}) {
    if (!is_season(id.parent_path().filename())) continue;
    root = id.parent_path().parent_path();
    owner = id.filename();
  }
  const Marks marks = marks_of(folder, !owner.empty());
  if (!marks.reference && owner.empty()) return std::nullopt;
  Tree tree = Search(root, folder, owner, catalog).tree;
  if (tree.items.size() == 1 && tree.items.front().path == folder) return tree;
  return std::nullopt;
}

}  // namespace

std::string BatchItem::device() const {
  return on_native_task() ? device_for_source(path).value_or("") : "";
}

Tree find_items(const fs::path& root, const Catalog& catalog) {
  if (std::optional<Tree> entry = as_one_entry(root, catalog)) return std::move(*entry);
  Tree tree = Search(root, root, "", catalog).tree;
  std::ranges::sort(tree.items, {}, &BatchItem::id);
  leave_out_borrowed(tree);
  return tree;
}

}  // namespace kjudge
