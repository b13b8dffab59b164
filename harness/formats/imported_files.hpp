// The files of its own folder that a PyTorch reference imports.
#pragma once

#include <string>
#include <vector>

#include "support/python_file.hpp"

namespace kjudge {

struct ImportedFiles {
  std::vector<std::string> paths;
  std::string sha256;  ///< of them and of the reference's code; empty if there are none
};

/// Those that it imports directly or not. Throws UsageError beyond 1,000 files.
ImportedFiles imported_files(const PythonFile& reference);

}  // namespace kjudge
