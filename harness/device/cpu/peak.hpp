// The host's peak: multiplications and additions on registers alone, on every thread.
#pragma once

#include <string_view>

namespace kjudge {

/// In operations a second. Types narrower than float32 are computed as float32.
double measure_host_peak(std::string_view type);

}  // namespace kjudge
