// The GPU's peak: the rate of a kernel that does nothing but multiply and add.
#pragma once

#include <optional>
#include <string_view>

namespace kjudge::gpu {

/// In operations a second. Nothing if this build lacks the instructions that are fastest for the
/// type on this GPU, since a peak that is too low would flatter every kernel.
std::optional<double> measure_peak(std::string_view type);

}  // namespace kjudge::gpu
