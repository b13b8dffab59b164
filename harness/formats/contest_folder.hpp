// Finds the reference and the entry in a GPUCodeForces folder.
#pragma once

#include "support/files.hpp"

namespace kjudge {

// A file counts by what it defines, whatever its name. Among several, the one that run_code.py
// imports wins. Both throw UsageError, listing what they saw, unless exactly one is left.
fs::path find_reference(const fs::path& folder);
fs::path find_entry(const fs::path& folder);

/// Whether the file can be read, and defines ModelNew.
bool defines_entry(const fs::path& file);

}  // namespace kjudge
