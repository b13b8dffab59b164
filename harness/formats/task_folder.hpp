// A task: a folder with a contract, its cases, a reference and a baseline. A built-in task is one
// too, with its modules prebuilt.
#pragma once

#include "formats/formats.hpp"

namespace kjudge {

bool is_task_folder(const fs::path& folder);

/// Throws UsageError.
ProblemSpec read_task_folder(const fs::path& folder);

}  // namespace kjudge
