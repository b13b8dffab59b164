#include "formats/catalog.hpp"

#include <fmt/core.h>

#include <memory>
#include <set>
#include <utility>

#include "formats/platform_entry.hpp"
#include "formats/task_folder.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {

Catalog::Catalog(const std::vector<std::string>& task_folders) {
  const std::set<fs::path> folders(fs::directory_iterator(builtin_tasks_folder()), {});
  for (const fs::path& folder : folders) {
    if (!is_task_folder(folder)) continue;
    ProblemSpec task = read_task_folder(folder);
    task.arguments = {task.name};
    task.private_folder.clear();
    task.contract_sha256.clear();
    tasks_.push_back(std::make_shared<const ProblemSpec>(std::move(task)));
  }
  for (const std::string& folder : task_folders) add(read_task_folder(folder));
}

Catalog Catalog::of(std::vector<ProblemPtr> problems) {
  Catalog catalog;
  catalog.tasks_ = std::move(problems);
  return catalog;
}

ProblemPtr Catalog::add(ProblemSpec task) {
  ProblemPtr other = named(task.name);
  if (other && !other->private_folder.empty()) {
    std::error_code ignored;
    if (fs::equivalent(other->private_folder, task.private_folder, ignored)) return other;
    throw UsageError(fmt::format("{}: the name {} is taken by {}", printable(task.private_folder),
                                 task.name, printable(other->private_folder)));
  }
  std::erase(tasks_, other);
  return tasks_.emplace_back(std::make_shared<const ProblemSpec>(std::move(task)));
}

ProblemPtr Catalog::named(std::string_view name) const {
  const std::string folded = fold_name(name);
  for (const ProblemPtr& task : tasks_) {
    if (fold_name(task->name) == folded) return task;
  }
  return nullptr;
}

ProblemPtr Catalog::find(std::string_view name) const {
  std::vector<std::string> names;
  names.reserve(tasks_.size());
  for (const ProblemPtr& task : tasks_) names.push_back(task->name);
  return tasks_[find_name("task", name, names)];
}

ProblemPtr Catalog::guess(const std::string& path) const {
  const std::string stem = fs::path(path).stem();
  if (ProblemPtr task = named(stem)) return task;
  const std::string source = read_opening(path);
  const std::string first_line = source.substr(0, source.find('\n'));
  // `kjudge new` opens a starter with "// NAME: FORMULA", and a formula may name another task.
  for (const std::string& text : {stem, first_line.substr(0, first_line.find(':')), first_line}) {
    std::vector<ProblemPtr> mentioned;
    for (const ProblemPtr& task : tasks_) {
      if (is_of_a_platform(*task)) continue;
      if (fold_name(text).find(fold_name(task->name)) != std::string::npos)
        mentioned.push_back(task);
    }
    if (mentioned.size() == 1) return mentioned.front();
  }
  return nullptr;
}

}  // namespace kjudge
