// The options that say how a PyTorch reference is judged, whatever its format.
#pragma once

#include <string>
#include <vector>

#include "run/options.hpp"
#include "run/selection.hpp"

namespace kjudge {

/// The problem and its cases under those options. Throws UsageError for one that does not apply to
/// it, and for a task if any is given.
Selection with_reference_options(Selection selection, const RunOptions& options);

/// Those of them that were given, but for the ones that a problem's own arguments hold.
std::vector<std::string> reference_option_words(const RunOptions& options);

}  // namespace kjudge
