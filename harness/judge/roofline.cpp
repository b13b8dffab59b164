#include "judge/roofline.hpp"

#include <algorithm>

namespace kjudge {
namespace {

/// Fewer operations than any device does while it moves a byte. Most GPUs are slow in float64.
double least_flops_per_byte(const Arithmetic& arithmetic, bool on_gpu) {
  return on_gpu && arithmetic.type != "float64" ? 4 : 0.25;
}

}  // namespace

void add_roofline(Timing& timing, const Arithmetic& arithmetic, int64_t moved_bytes, bool on_gpu,
                  const std::function<std::optional<double>()>& peak) {
  if (arithmetic.flops <= 0) return;
  timing.flop_type = arithmetic.type;
  timing.tflop_s = arithmetic.flops / timing.time_us / 1e6;
  if (arithmetic.flops >=
      least_flops_per_byte(arithmetic, on_gpu) * static_cast<double>(moved_bytes)) {
    const std::optional<double> flops_per_s = peak();
    if (!flops_per_s) return;
    timing.peak_tflop_s = *flops_per_s / 1e12;
    timing.compute_floor_us = arithmetic.flops / *flops_per_s * 1e6;
  }
  const double compute_us = timing.compute_floor_us.value_or(0);
  timing.bound_by = compute_us > timing.floor_us ? "compute" : "memory";
  timing.roofline_us = std::max(compute_us, timing.floor_us);
  timing.share_of_roofline = *timing.roofline_us / timing.time_us;
}

}  // namespace kjudge
