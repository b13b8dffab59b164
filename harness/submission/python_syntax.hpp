// Finds a Python file that does not parse, in the time that Python takes to start without PyTorch.
#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"

namespace kjudge {

/// Python's own message, which calls the file `name`. Nothing if the file parses, or if that cannot
/// be told; its worker will then say. None of the file's code runs.
std::optional<std::string> find_syntax_error(const fs::path& interpreter, const fs::path& file,
                                             const std::string& name);

}  // namespace kjudge
