// The sandbox that submissions are built and run in.
#pragma once

#include "process/child.hpp"
#include "submission/submission.hpp"

namespace kjudge {

/// Shows the compilers and kjudge. Proves that it works by running it, and otherwise throws
/// MachineError with the remedy.
Sandbox open_sandbox();

/// Shows the folders and files that a compiler's flags name.
void show_flags(Sandbox& sandbox, const std::vector<std::string>& flags);

/// Shows the launch's Python and its packages. A wrapper such as pyenv's, which would need much
/// more, gives way to the interpreter that it starts. Throws MachineError.
void show_python(Sandbox& sandbox, Launch& python);

/// The sandbox, with the submission's own files in view, but for the hidden items in a contest
/// entry's folders. Throws UsageError if those are too many to hide.
Sandbox with_files_of(Sandbox sandbox, const SubmissionSpec& submission);

}  // namespace kjudge
