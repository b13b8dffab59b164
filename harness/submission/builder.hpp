// Builds a run's submissions in parallel, ahead of their turns.
#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "submission/compile.hpp"

namespace kjudge {

class Builder {
 public:
  /// Starts building at once. Throws MachineError if a source is given and there is no compiler.
  Builder(std::vector<Submission> submissions, const Environment& machine,
          const std::vector<std::string>& user_flags);

  /// Waits for this build, and where builds would disturb the timing, for all the others too.
  Built get(size_t index, std::string_view task);

 private:
  std::vector<Submission> submissions_;
  Environment machine_;
  bool overlaps_timing_ = false;
  std::optional<BuildContext> context_;
  ScratchFolder scratch_;
  std::vector<std::promise<Built>> promises_;
  std::vector<std::shared_future<Built>> builds_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::jthread> threads_;  ///< last, so that they end before the rest does
};

}  // namespace kjudge
