// Compares two submissions many times over, to show how far one comparison can be trusted.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/compare/changes.hpp"
#include "run/machine.hpp"

namespace kjudge {

struct RepeatedComparisons {
  Record record;  ///< the machine, with no results
  std::string task;
  std::string case_id;
  std::optional<std::string> failure;  ///< what ended them early
  std::map<Outcome, int64_t> outcomes;
  int64_t misses = 0;  ///< intervals that leave out a ratio of 1
  std::vector<double> times_us;
  std::vector<double> ratios;
  std::vector<double> detectable;  ///< the least slowdown that each would have called slower
};

/// On the request's first timed case. With one submission, it is compared with itself. Throws as
/// `run` does.
RepeatedComparisons compare_repeatedly(const Request& request, Machine& machine, Events& events,
                                       int64_t count, double threshold);

}  // namespace kjudge
