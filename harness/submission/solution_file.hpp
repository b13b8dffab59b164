// A solution of SOL-ExecBench's or FlashInfer-Bench's: a JSON file that holds its sources. It is
// treated as a Python entry, and its problem's format in Python builds and loads it.
#pragma once

#include <string>

#include "support/files.hpp"

namespace kjudge {

/// By its content too, since a record is also a .json file.
bool is_solution_file(const fs::path& path);

/// Its text. A source with no content gets that of the file beside it, so that the text is all that
/// will run. Throws UsageError.
std::string read_solution(const fs::path& path);

}  // namespace kjudge
