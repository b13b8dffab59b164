// Lists the kernels that a submission's call launches.
#pragma once

#include <functional>

#include "record/kernel_trace.hpp"

namespace kjudge {

/// The middle one, by its time, of a few calls of `traced_call`. The worker must take no timed
/// sample afterwards, since tracing slows every later launch in its process.
KernelTrace typical_trace(const std::function<KernelTrace()>& traced_call);

}  // namespace kjudge
