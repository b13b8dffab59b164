// Config files: the cases of one task. docs/configs.md gives the format.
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

struct Config {
  const Task* task = nullptr;
  std::string name;  ///< the path as given, or "builtin"
  std::string sha256;
  std::vector<Case> cases;  ///< the edge checks first, and every id different
};

/// Throws UsageError, naming the file, the case and the cause. `dtype` is for cases with none.
Config parse_config(const std::string& text, const std::string& file_name, kj_dtype dtype);
Config load_config(const std::filesystem::path& path, kj_dtype dtype);
Config builtin_config(const Task& task, kj_dtype dtype);

/// In order of first mention.
std::vector<std::string> suite_names(const Config& config);

}  // namespace kjudge
