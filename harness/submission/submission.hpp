// What is to be judged: one of our modules, or a source file.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/record.hpp"
#include "support/combinations.hpp"
#include "support/files.hpp"
#include "support/python_file.hpp"

namespace kjudge {

inline constexpr size_t kMaxSourceBytes = size_t{16} << 20;

struct SubmissionSpec {
  enum class Kind { kOurs, kNative, kPython, kPeer };

  Kind kind = Kind::kOurs;
  std::string argument;  ///< as it was given
  std::string name;
  std::string device;  ///< what a native file's extension calls for
  std::string author;  ///< empty if nobody was named
  /// For a native file, the C function that its problem's Python calls; empty for kj_solve.
  std::string entry_point;
  Combination macros;  ///< of a native file in a --sweep
  /// All that a sandbox shows it of its surroundings. Filled in only where that is needed.
  std::vector<fs::path> files;
  std::string cache_salt;  ///< in a sandbox, only runs with the same salt share its own cache

  // What a worker loads, once it is built.
  std::string library;
  PythonFile python;

  bool native() const { return kind == Kind::kNative; }
  bool has_kj_solve() const { return native() && entry_point.empty(); }
  bool is_file() const { return kind == Kind::kNative || kind == Kind::kPython; }
  bool needs_python() const {
    return kind == Kind::kPython || kind == Kind::kPeer || !entry_point.empty();
  }
};

/// Throws UsageError.
inline std::string read_source(const SubmissionSpec& submission) {
  return read_file(submission.argument, kMaxSourceBytes);
}

/// "cuda" for a .cu file, "cpu" for C++, and otherwise nothing.
std::optional<std::string> device_for_source(const fs::path& path);

/// Throws UsageError, which opens with `shown`, if no compiler could take it.
void check_native_path(const fs::path& path, std::string_view shown);

/// It travels to the worker as JSON. Throws UsageError.
void check_python_path(const fs::path& path);

/// By its look alone: one of our names, or a source file's.
bool names_submission(const std::string& argument);

/// Throws UsageError for a file that is missing, of another kind, or given twice.
std::vector<SubmissionSpec> find_submissions(const std::vector<std::string>& arguments,
                                             bool may_repeat = false);

/// A submission that is ready to load, or the reason why it is not.
struct Built {
  SubmissionRecord record;
  fs::path module;
  PythonFile python;  ///< in place of the module, for a Python entry
  std::optional<std::string> error;
  std::string warnings;
  bool from_cache = false;
  /// As in its CacheEntry. Empty if one of the files changed while it was built.
  std::map<std::string, std::string> inputs;
  fs::path own_cache;  ///< in a sandbox, where a Python entry keeps its extensions
};

/// A module that the project's own build has compiled. Throws MachineError if its log is missing.
Built prebuilt_module(const fs::path& library, const std::string& role, const Environment& machine);

}  // namespace kjudge
