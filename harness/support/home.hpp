// Where kjudge's own files are: the worker, the built-in modules, the configs and kjudge.h.
#pragma once

#include <filesystem>
#include <string_view>

namespace kjudge {

/// lib/kjudge, found relative to the running code so that the tree can be moved.
const std::filesystem::path& home_folder();

/// `role` is "optimized", "baseline" or "reference".
std::filesystem::path builtin_module(std::string_view device, std::string_view task,
                                     std::string_view role);

std::string_view version();

}  // namespace kjudge
