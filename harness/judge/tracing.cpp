#include "judge/tracing.hpp"

#include <algorithm>
#include <cmath>

#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kTracedCalls = 3;
/// A slow kernel's time hardly varies, so it gets one call.
constexpr double kBudgetS = 0.1;

/// The trace comes from the submission's process, which could make the record huge or unreadable.
KernelTrace within_limits(KernelTrace trace) {
  constexpr size_t kMostAxes = 3;
  constexpr size_t kWordWidth = 16;
  const auto is_figure = [](double value) { return std::isfinite(value) && value >= 0; };
  bool sound = is_figure(trace.time_us) && is_figure(trace.own_share.value_or(0)) &&
               trace.launches >= 0 && trace.peak_memory_bytes.value_or(0) >= 0;
  trace.missing = shorten(trace.missing, kMostKernelNameWidth);
  trace.kernels.resize(std::min(trace.kernels.size(), kMostTracedKernels));
  for (TracedKernel& kernel : trace.kernels) {
    sound = sound && is_figure(kernel.time_us) && is_figure(kernel.occupancy.value_or(0)) &&
            kernel.grid.size() <= kMostAxes && kernel.block.size() <= kMostAxes;
    kernel.name = shorten(kernel.name, kMostKernelNameWidth);
    kernel.origin = shorten(kernel.origin, kWordWidth);
    kernel.limited_by = shorten(kernel.limited_by, kWordWidth);
  }
  return sound ? trace : KernelTrace{.missing = "the worker's trace makes no sense"};
}

}  // namespace

KernelTrace typical_trace(const std::function<KernelTrace()>& traced_call) {
  // The first call may tune, compile or capture, so it is traced only for what it allocates.
  KernelTrace cold = within_limits(traced_call());
  if (!cold.missing.empty()) return cold;
  std::vector<KernelTrace> traces;
  const Stopwatch clock;
  do {
    traces.push_back(within_limits(traced_call()));
  } while (traces.size() < kTracedCalls && clock.seconds() < kBudgetS);
  std::ranges::sort(traces, {}, &KernelTrace::time_us);
  return traces[(traces.size() - 1) / 2];
}

}  // namespace kjudge
