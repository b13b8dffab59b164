// Where kjudge's own files are: the worker, the built-in modules, the configs and kjudge.h.
#pragma once

#include <filesystem>
#include <string_view>

namespace kjudge {

/// lib/kjudge, found relative to the running code so that the tree can be moved.
const std::filesystem::path& home_folder();

/// It holds a task folder for each built-in task.
std::filesystem::path builtin_tasks_folder();

std::string_view version();

}  // namespace kjudge
