// The options that change what a verdict or a speedup means, whatever the problem and its cases.
#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"

namespace kjudge {

/// Results are ranked or compared only on equal terms.
struct Terms {
  std::string baseline;  ///< empty for eager PyTorch, and for a task's own
  bool backward = false;
  bool platform_decides = false;

  auto operator<=>(const Terms&) const = default;
};

Terms terms_of(const Result& result);

/// A few words for each term that is not the default, such as "tf32 baseline".
std::vector<std::string> describe_terms(const Terms& terms);

}  // namespace kjudge
