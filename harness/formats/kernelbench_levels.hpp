// KernelBench's problems, in the user's own copy.
#pragma once

#include <cstdint>
#include <map>

#include "support/files.hpp"

namespace kjudge {

/// Whether the folder is named as a level, such as "level1".
bool is_level(const fs::path& folder);

/// The files in a level's folder, by their problems' numbers. Throws UsageError.
std::map<uint64_t, fs::path> level_files(const fs::path& folder);

/// A level's files by their problems' numbers, or nothing if it has no folder. `problems` may be
/// KernelBench's checkout, its folder of levels, or one level. Throws UsageError if the level's
/// folder cannot be read.
std::map<uint64_t, fs::path> level_problems(const fs::path& problems, uint64_t level);

}  // namespace kjudge
