// From the options to the cases that they mean. All of it throws UsageError.
#pragma once

#include "cli/options.hpp"
#include "tasks/config.hpp"

namespace kjudge {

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

/// The task that a file's name or its first line names, such as softmax2d for my_softmax2d_v2.cu.
const Task* guess_task(const std::string& path);

}  // namespace kjudge
