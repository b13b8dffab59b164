// Looks for work that goes on after the stop event, on a stream that the call did not join.
#pragma once

#include "judge/checked_calls.hpp"

namespace kjudge {

class IdleWatch {
 public:
  /// Takes a sample, and gives the length of a wait for the device that begins `after_us` late.
  using Probe = std::function<double(Role role, double after_us)>;

  explicit IdleWatch(Probe probe) : probe_(std::move(probe)) {}
  /// On a device without streams it finds nothing, and takes no samples.
  explicit IdleWatch(CheckedCalls& calls);

  /// Takes note of the reading's gap, if it was probed.
  void note(Role role, const Reading& reading);

  /// Probes more if the gaps so far are few or suspect. Throws Failure if the gap repeats.
  void conclude();

 private:
  Probe probe_;
  std::vector<double> gaps_us_;
  std::vector<double> floor_gaps_us_;  ///< what merely asking costs
};

}  // namespace kjudge
