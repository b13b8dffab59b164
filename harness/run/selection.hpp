// From the options to the cases that they mean. All of it throws UsageError.
#pragma once

#include "cli/options.hpp"
#include "problem/config.hpp"

namespace kjudge {

/// Adds those of --task-folder. One that stands in a task's place is added too, and gives way to
/// its name.
void add_task_folders(CaseOptions& options);

/// What names the task in a command: its name, or its folder.
std::string task_argument(const Task& task);

/// The given files, and the built-in config of each named task that has none; else all built-ins.
std::vector<Config> load_configs(const CaseOptions& options);

/// The chosen cases of one config.
struct Selection {
  Config config;
  std::string suite;  ///< "custom" if cases were picked or changed one by one
};

/// Configs with no chosen case are left out. An empty `default_suite` stands for every case.
std::vector<Selection> select_cases(const std::vector<Config>& configs, const CaseOptions& options,
                                    const std::string& default_suite);

}  // namespace kjudge
