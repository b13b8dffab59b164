// The failures that end a command. A submission's failure is a verdict, never one of these.
#pragma once

#include <stdexcept>

namespace kjudge {

/// Bad usage or bad input: exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The judge or the machine failed: exit status 3.
struct MachineError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace kjudge
