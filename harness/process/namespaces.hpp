// How a process that was forked outside a sandbox moves into one that bubblewrap has made.
#pragma once

#include <sys/types.h>

namespace kjudge {

/// Enters every namespace of the process `host`, and gives up all privileges, as bubblewrap does
/// for its own program. The caller must have one thread, and only its later children get numbers
/// inside. Throws MachineError, after which the caller must run nothing.
void enter_sandbox_of(pid_t host);

/// Keeps the processes in a sandbox from forking without end. The limit counts threads too, and
/// only those inside.
void limit_threads();

}  // namespace kjudge
