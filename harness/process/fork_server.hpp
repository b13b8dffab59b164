// A program that has done its slow starting once, and forks a fresh copy of itself for each job.
//
// The server never sees a job: it gets a socket and forks, and only the copy reads from that
// socket. So nothing of one job is in the memory of the next. kjudge_torch/fork_server.py is the
// other end.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "process/child.hpp"
#include "support/files.hpp"

namespace kjudge {

/// Any number of threads may use it at once.
class ForkServer {
 public:
  /// `program` is what each job's command opens with. It starts at once, outside any sandbox.
  /// With `for_sandbox`, its copies are to enter one.
  ForkServer(Launch program, bool for_sandbox);

  /// False for a launch that does not open with the program, such as one under a sanitizer.
  bool serves(const Launch& launch) const;

  /// Forks the job and a keeper above it, and returns the keeper's number. Both enter the
  /// namespaces of the process `host`, unless that is 0. Returns nothing if the server or the
  /// system cannot do that. Throws Interrupted.
  std::optional<pid_t> fork(const Launch& launch, const KeeperEnds& ends, pid_t host);

 private:
  std::vector<std::string> program_;
  ScratchFolder scratch_;
  Launch launch_;
  std::mutex mutex_;
  std::optional<Child> server_;
  std::atomic<bool> has_forked_ = false;  ///< since it was last started
};

}  // namespace kjudge
