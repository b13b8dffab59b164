// The engine's one way in: a request, a machine, and a record of what was found.
#pragma once

#include "run/machine.hpp"

namespace kjudge {

/// Checks every submission on every problem, and times it if the request says so. A submission's
/// failure is a verdict. Throws UsageError, MachineError or Interrupted, and once the judging has
/// begun, tells `events` of the unfinished record first.
Record run(const Request& request, Machine& machine, Events& events);

}  // namespace kjudge
