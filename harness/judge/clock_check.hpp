// Holds the times that a worker reports against the parent's clock, which no submission can reach.
//
// The parent times each TakeSample message. What the worker's report leaves unexplained is the
// sample's overhead: copying the inputs, flushing the cache, capturing the outputs. The checker
// does the same around the baseline, so its overhead shows what an honest worker's should be.
#pragma once

#include <optional>
#include <vector>

#include "protocol/messages.hpp"

namespace kjudge {

class ClockCheck {
 public:
  ClockCheck(const CaseLayout& layout, bool on_gpu);

  void note(const TakeSample& request, const Sample& sample, double elapsed_us);
  /// By how much the submission's calls outlast their reported times, if no overhead explains it.
  std::optional<double> hidden_us() const;

 private:
  double strided_copy_us_;
  bool strided_ = false;
  std::vector<double> submission_overheads_us_;
  std::vector<double> baseline_overheads_us_;
};

}  // namespace kjudge
