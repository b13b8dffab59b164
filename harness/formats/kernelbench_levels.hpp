// KernelBench's problems, in the user's own copy.
#pragma once

#include <cstdint>
#include <map>

#include "support/files.hpp"

namespace kjudge {

/// A level's files by their problems' numbers, or nothing if it has no folder. `problems` may be
/// KernelBench's checkout, its folder of levels, or one level. Throws UsageError if the level's
/// folder cannot be read.
std::map<uint64_t, fs::path> level_problems(const fs::path& problems, uint64_t level);

}  // namespace kjudge
