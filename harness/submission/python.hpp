// How Python is started for PyTorch entries and references.
#pragma once

#include "process/child.hpp"
#include "submission/build_cache.hpp"
#include "submission/cache_folder.hpp"
#include "submission/submission.hpp"

namespace kjudge {

/// `interpreter`, or the Python on PATH if that is empty. Throws UsageError if the one that was
/// named is no program, and MachineError if there is none.
fs::path find_python(const std::string& interpreter);

/// The adapter under that Python.
Launch python_launch(const std::string& interpreter, const Environment& machine,
                     const BuildCache& cache);

/// A sandboxed entry's cache, which outlasts the run. It is found by the content of the entry and
/// of every file that the entry is shown, so only the very same code ever gets it again. May be
/// null.
std::shared_ptr<const CacheFolder> open_own_cache(const BuildCache& cache,
                                                  const SubmissionSpec& submission,
                                                  const std::string& source_sha256);

/// In place of the shared cache, which code in a sandbox must not write to.
void keep_builds_in(const fs::path& own_cache, Launch& python);

/// The record of an entry or a peer. An entry is read once, and the bytes that are hashed go to
/// `snapshot`, which is what its worker runs.
Built python_build(const SubmissionSpec& submission, const fs::path& snapshot);

/// Imports and constructs the entry with no GPU in sight, so that its extensions enter the cache.
/// Returns the compiler's messages if one of them failed to build.
std::optional<std::string> build_ahead(Launch python, const Environment& machine,
                                       const SubmissionSpec& submission,
                                       const std::string& reference, const fs::path& folder,
                                       const std::stop_token& cancelled);

}  // namespace kjudge
