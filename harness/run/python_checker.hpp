// A checker with PyTorch, for the commands that need no worker's process: `new` and `profile`.
#pragma once

#include <memory>

#include "run/machine.hpp"

namespace kjudge {

class PythonChecker {
 public:
  /// Throws UsageError or MachineError.
  PythonChecker(const RunOptions& options, const DeviceChoice& device, Events& events);

  const Environment& environment() const { return machine_.environment(); }
  Endpoint& endpoint() { return *process_; }

 private:
  Machine machine_;
  std::unique_ptr<ServerProcess> process_;
};

}  // namespace kjudge
