// The files of its own folder that a PyTorch reference imports.
#pragma once

#include <string>

#include "support/python_file.hpp"

namespace kjudge {

/// Of the reference's code and of the files that it imports from its folder, directly or not. Empty
/// if it imports none. Throws UsageError beyond 1,000 files.
std::string hash_with_imports(const PythonFile& reference);

}  // namespace kjudge
