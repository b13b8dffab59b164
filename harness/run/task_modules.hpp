// The modules of tasks that were added from a folder, which are compiled when a run needs them.
#pragma once

#include "protocol/messages.hpp"
#include "submission/builder.hpp"

namespace kjudge {

/// Where the task has the source of "baseline", "optimized" or "starter", if it does.
std::optional<fs::path> find_task_source(const Task& task, std::string_view role,
                                         std::string_view device);

class TaskModules {
 public:
  /// Each one's reference and baseline, and if asked its optimized kernel. They are the
  /// organiser's, so no sandbox confines their builds. Throws UsageError if one is missing or does
  /// not compile.
  TaskModules(const std::vector<const Task*>& tasks, bool optimized, const Environment& machine);

  using Builds = std::map<std::pair<std::string, std::string>, Built>;  ///< by task and role

  const Builds& builds() const { return builds_; }
  AddedTask for_worker(const Task& task) const;

 private:
  ScratchFolder scratch_;
  Builds builds_;
};

}  // namespace kjudge
