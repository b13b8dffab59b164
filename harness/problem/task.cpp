#include "problem/task.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "problem/contract.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr const char* kContractFile = "task.json";

std::deque<Task>& known_tasks() {
  static std::deque<Task> tasks = builtin_tasks();
  return tasks;
}

}  // namespace

const std::deque<Task>& all_tasks() { return known_tasks(); }

const Task& add_task(Task task) {
  if (const Task* other = task_named(task.name)) {
    throw UsageError(fmt::format(
        "{}: the name {} is taken by {}", printable((task.folder / kContractFile).string()),
        task.name, other->folder.empty() ? "a built-in task" : printable(other->folder.string())));
  }
  return known_tasks().emplace_back(std::move(task));
}

bool is_task_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kContractFile, ignored);
}

const Task& add_task_folder(const fs::path& folder) {
  for (const Task& task : all_tasks()) {
    std::error_code ignored;
    if (fs::equivalent(task.folder, folder, ignored)) return task;
  }
  const fs::path file = folder / kContractFile;
  Task task = parse_contract(read_file(file, kMaxContractBytes), file);
  task.folder = folder;
  return add_task(std::move(task));
}

const Task* task_named(std::string_view name) {
  const auto same = [&](const Task& task) { return fold_name(task.name) == fold_name(name); };
  const auto found = std::ranges::find_if(all_tasks(), same);
  return found == all_tasks().end() ? nullptr : &*found;
}

const Task* guess_task(const std::string& path) {
  if (const Task* task = task_named(fs::path(path).stem().string())) return task;
  const std::string source = read_opening(path);
  for (const std::string& text :
       {fs::path(path).stem().string(), source.substr(0, source.find('\n'))}) {
    std::vector<const Task*> named;
    for (const Task& task : all_tasks()) {
      if (fold_name(text).find(fold_name(task.name)) != std::string::npos) named.push_back(&task);
    }
    if (named.size() == 1) return named.front();
  }
  return nullptr;
}

const Task& find_task(std::string_view name) {
  std::vector<std::string> names;
  for (const Task& task : all_tasks()) names.push_back(task.name);
  return all_tasks()[find_name("task", name, names)];
}

Params default_params(const Task& task) {
  Params params;
  for (const Parameter& parameter : task.parameters) params.push_back(parameter.default_value);
  return params;
}

kj_dtype default_dtype(const Task& task) {
  const bool takes_float32 = task.dtypes.empty() || std::ranges::count(task.dtypes, KJ_FLOAT32) > 0;
  return takes_float32 ? KJ_FLOAT32 : task.dtypes.front();
}

std::string describe_parameter(const Task& task, size_t index) {
  const Parameter& parameter = task.parameters.at(index);
  return fmt::format("params[{}] is {} (default {}): {}", index, parameter.name,
                     parameter.default_value, parameter.requirement);
}

bool fits_float32(double value) {
  return value == 0 || (std::abs(value) >= FLT_MIN && std::abs(value) <= FLT_MAX);
}

}  // namespace kjudge
