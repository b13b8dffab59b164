// The cases of a problem that only its own Python can list.
#pragma once

#include "run/events.hpp"
#include "run/options.hpp"
#include "run/selection.hpp"

namespace kjudge {

/// The selection with every case. If it has none yet, this opens a machine and asks a checker.
/// Throws UsageError or MachineError.
Selection with_listed_cases(Selection selection, RunOptions options, Events& events);

}  // namespace kjudge
