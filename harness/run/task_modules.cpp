#include "run/task_modules.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

std::string source_name(std::string_view role, std::string_view device) {
  return fmt::format("{}.{}", role, device == "cuda" && role != "reference" ? "cu" : "cpp");
}

Built build_role(const Task& task, const std::string& role, const Environment& machine,
                 const fs::path& folder) {
  const std::optional<fs::path> source = find_task_source(task, role, machine.device);
  if (!source) {
    throw UsageError(fmt::format("{} has no {}, which this run on the {} device needs",
                                 printable(task.folder.string()), source_name(role, machine.device),
                                 machine.device));
  }
  SubmissionSpec submission = find_submissions({*source}).front();
  submission.device = machine.device;  // one reference serves both
  const BuildContext context{machine, find_toolchain(machine, {}), BuildCache::from_environment()};
  Built built = compile(submission, context, folder, {});
  if (built.error)
    throw UsageError(
        fmt::format("{} does not compile:\n{}", printable(source->string()), *built.error));
  built.record.name = built.record.author = role;
  return built;
}

}  // namespace

std::optional<fs::path> find_task_source(const Task& task, std::string_view role,
                                         std::string_view device) {
  const fs::path source = task.folder / source_name(role, device);
  std::error_code ignored;
  return fs::exists(source, ignored) ? std::optional(source) : std::nullopt;
}

TaskModules::TaskModules(const std::vector<const Task*>& tasks, bool optimized,
                         const Environment& machine) {
  for (const Task* task : tasks) {
    std::map<std::string, std::future<Built>> started;
    for (const std::string role : {"reference", "baseline", "optimized"}) {
      if ((role == "optimized" && !optimized) || builds_.contains({task->name, role})) continue;
      started[role] = std::async(std::launch::async, build_role, std::cref(*task), role, machine,
                                 scratch_.path() / fmt::format("{}.{}", task->name, role));
    }
    for (auto& [role, build] : started) builds_[{task->name, role}] = build.get();
  }
}

AddedTask TaskModules::for_worker(const Task& task) const {
  return {task.contract, builds_.at({task.name, "reference"}).module,
          builds_.at({task.name, "baseline"}).module};
}

}  // namespace kjudge
