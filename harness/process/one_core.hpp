// Keeps processes that only ever wait for each other on one core.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <vector>

#include "support/descriptor.hpp"

namespace kjudge {

/// While it lives, the calling thread and the main threads of `others` share the caller's core. On
/// cores of their own, each would sleep between messages, and wake slowly and with cold caches.
class OneCore {
 public:
  /// Throws MachineError.
  explicit OneCore(const std::vector<pid_t>& others);
  OneCore(const OneCore&) = delete;
  OneCore& operator=(const OneCore&) = delete;
  ~OneCore();

 private:
  struct Moved {
    pid_t process;    ///< 0 for the calling thread
    cpu_set_t cores;  ///< as they were
  };

  Descriptor claim_;
  cpu_set_t one_{};
  std::vector<Moved> moved_;
};

}  // namespace kjudge
