// Looks for work that goes on after the stop event, on a stream that the call did not join.
#pragma once

#include "judge/trial.hpp"

namespace kjudge {

class IdleWatch {
 public:
  explicit IdleWatch(Trial& trial) : trial_(trial) {}

  /// Takes note of the reading's gap, if it was probed.
  void note(Role role, const Reading& reading);

  /// Probes more if the gaps so far are few or suspect. Throws Failure if the gap repeats.
  void conclude();

 private:
  void probe_until(size_t count);

  Trial& trial_;
  std::vector<double> gaps_us_;
  std::vector<double> floor_gaps_us_;  ///< what merely asking costs
};

}  // namespace kjudge
