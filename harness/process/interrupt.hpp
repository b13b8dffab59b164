// Ctrl-C and its kin, turned into an exception wherever kjudge waits for a child.
#pragma once

#include <exception>

namespace kjudge {

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

/// From here on SIGINT, SIGTERM and SIGHUP are noted instead of ending the process.
void catch_interrupts();

/// Throws Interrupted if one has come.
void check_interrupt();

/// If one has come, ends the process by it, so that a calling script stops too.
void pass_on_interrupt();

}  // namespace kjudge
