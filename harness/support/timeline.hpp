// Where the parent's time goes, for the file that KJUDGE_TIMELINE names.
#pragma once

#include <string>
#include <string_view>

#include "support/stopwatch.hpp"

namespace kjudge {

/// Adds its own lifetime to the timeline, as one event of Chrome's trace format.
class TimelineStep {
 public:
  /// Throws UsageError if the timeline's file cannot be opened.
  TimelineStep(std::string_view category, std::string_view name);
  TimelineStep(const TimelineStep&) = delete;
  TimelineStep& operator=(const TimelineStep&) = delete;
  ~TimelineStep();

 private:
  std::string opening_;  ///< of the event's JSON; empty if there is no timeline
  Stopwatch clock_;
};

}  // namespace kjudge
