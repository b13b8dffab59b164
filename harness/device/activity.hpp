// What a device did while it was being traced.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "record/kernel_trace.hpp"

namespace kjudge {

/// Tracing is not to be had here, for the reason given. The device is unharmed.
struct CannotTrace : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct MemoryChange {
  uint64_t address = 0;
  int64_t bytes = 0;  ///< that were allocated there, or 0 if it was freed
};

struct Activity {
  std::vector<TracedKernel> launches;  ///< one for each launch, copy and fill
  std::vector<MemoryChange> memory;    ///< in the order of time
};

}  // namespace kjudge
