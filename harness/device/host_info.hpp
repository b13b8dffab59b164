// Facts about the host.
#pragma once

#include "record/environment.hpp"

namespace kjudge {

/// The host as a device. A GPU's environment takes host_cpu and system from it.
Environment host_environment();

/// Memory that can still be had, within any cgroup's limit.
size_t host_free_bytes();

/// The cores that this process may run on.
int usable_cores();

}  // namespace kjudge
