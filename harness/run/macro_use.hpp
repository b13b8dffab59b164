// What a native source and its headers do with a macro, as far as their text tells.
#pragma once

#include <string>
#include <vector>

#include "submission/submission.hpp"

namespace kjudge {

struct MacroUse {
  /// Comments, strings and the lines that only give it a default do not count.
  bool used = false;
  bool unread_header = false;  ///< a header of the user's was not found, and may use it
  std::string overridden_in;   ///< a file with a #define of it that would win over -D
};

/// Follows the includes through the files' own folders and those that the flags name. Throws
/// UsageError if the source cannot be read.
MacroUse find_macro_use(const SubmissionSpec& submission, const std::string& macro,
                        const std::vector<std::string>& compiler_flags);

}  // namespace kjudge
