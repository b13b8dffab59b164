// The larger of a case's two floors: the time to move its bytes, and the time for its arithmetic.
#pragma once

#include <functional>
#include <optional>

#include "protocol/sample.hpp"
#include "record/record.hpp"

namespace kjudge {

/// Adds to a timing that has its memory floor. `peak` gives the device's operations a second, and
/// is called only if the arithmetic could bind.
void add_roofline(Timing& timing, const Arithmetic& arithmetic, int64_t moved_bytes, bool on_gpu,
                  const std::function<std::optional<double>()>& peak);

}  // namespace kjudge
