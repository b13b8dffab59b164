// The arguments of one call that are not tensors, as the one text that the parent passes on.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kjudge {

struct CallArguments {
  std::string packed;  ///< for a Python model; empty if it takes only the tensors
  std::optional<std::vector<double>> params;  ///< for a kj_solve, in place of the case's
};

std::string format_arguments(const CallArguments& arguments);
/// A task's calls have an empty text.
CallArguments parse_arguments(const std::string& text);

}  // namespace kjudge
