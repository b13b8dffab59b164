// Config files: the cases of one task. docs/new-tasks.md gives the format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "problem/case.hpp"

namespace kjudge {

inline constexpr size_t kMaxConfigBytes = size_t{1} << 20;
inline constexpr size_t kMaxConfigDepth = 16;
inline constexpr size_t kMaxConfigCases = 2000;
inline constexpr size_t kMaxConfigSuites = 256;
/// Every case holds its own copy of the file's list, so this bounds a config's memory.
inline constexpr size_t kMaxCaseSuites = 64;

/// What a record calls the config that came with a task.
inline constexpr std::string_view kOwnConfig = "builtin";

struct Config {
  std::string name;  ///< the path as given, or kOwnConfig
  std::string sha256;
  std::vector<Case> cases;  ///< the edge checks first, and every id different
};

/// Gives the contract of the task that a config names. Throws UsageError.
using FindTask = std::function<const Task&(std::string_view name)>;

/// Throws UsageError, naming the file, the case and the cause. `dtype` is for cases with none, in
/// place of the task's default.
Config parse_config(const std::string& text, const std::string& file_name,
                    std::optional<kj_dtype> dtype, const FindTask& find_task);

Config load_config(const std::filesystem::path& path, std::optional<kj_dtype> dtype,
                   const FindTask& find_task);

/// In order of first mention.
std::vector<std::string> suite_names(const Config& config);

}  // namespace kjudge
