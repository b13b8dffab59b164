#include "report/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/describe.hpp"
#include "report/ranking.hpp"
#include "support/shape_text.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A launch's latency is in both wall times, and pulls every short kernel's speedup a little
/// towards 1. Less than this share of difference is no news.
constexpr double kLeastDisagreement = 0.25;
constexpr size_t kMostKernelsShown = 6;

bool disagree(const Ratio& device, const Ratio& wall) {
  if (device.value == 0 || wall.value == 0) return false;
  return device.value > wall.value ? !within_noise(device, wall, kLeastDisagreement)
                                   : !within_noise(wall, device, kLeastDisagreement);
}

/// Without the axes of size 1 at its end.
std::string launch_shape(std::vector<int64_t> sizes) {
  while (sizes.size() > 1 && sizes.back() == 1) sizes.pop_back();
  return sizes.empty() ? "" : format_shape(sizes);
}

Row kernel_row(const TracedKernel& kernel) {
  constexpr size_t kNameWidth = 36;
  std::string occupancy = percent(kernel.occupancy.value_or(0));
  if (!kernel.limited_by.empty()) occupancy += fmt::format(" ({})", kernel.limited_by);
  return {"  " + shorten_start(short_kernel_name(kernel.name), kNameWidth),
          kernel.origin,
          std::to_string(kernel.launches),
          figure(kernel.time_us),
          launch_shape(kernel.grid),
          launch_shape(kernel.block),
          kernel.registers ? std::to_string(*kernel.registers) : "",
          occupancy};
}

std::string trace_summary(const std::string& id, const KernelTrace& trace) {
  if (!trace.missing.empty()) return "Its kernels are not listed: " + trace.missing;
  std::string text =
      fmt::format("On {}: {} {}", id, trace.launches, trace.launches == 1 ? "launch" : "launches");
  if (trace.time_us > 0) text += fmt::format(", {} µs", figure(trace.time_us));
  if (trace.own_share) text += fmt::format(", {:.0f}% in its own kernels", 100 * *trace.own_share);
  if (trace.peak_memory_bytes)
    text += ", peak memory " + format_bytes(static_cast<double>(*trace.peak_memory_bytes));
  return text + ".";
}

}  // namespace

std::vector<std::string> peak_notes(const Result& result) {
  std::map<std::string, std::string> by_type;
  for (const CaseResult& one : result.cases) {
    if (!one.timing || !one.timing->flop_type || one.timing->bound_by == "memory") continue;
    const std::string& type = *one.timing->flop_type;
    const std::optional<double>& peak = one.timing->peak_tflop_s;
    by_type[type] =
        peak ? fmt::format("The compute floor is at the measured {} peak, {} TFLOP/s.", type,
                           figure(*peak))
             : fmt::format("This device's {} peak is not known, so the floor is memory's.", type);
  }
  std::vector<std::string> notes;
  notes.reserve(by_type.size());
  for (const auto& [type, note] : by_type) notes.push_back(note);
  return notes;
}

bool latency_disagrees(const Result& result) {
  return disagree(speedup_of(result), wall_speedup_of(result));
}

std::vector<Row> latency_rows(const Result& result, bool every_case) {
  std::vector<Row> rows;
  for (const CaseResult& one : result.cases) {
    if (!one.timing || !one.timing->wall_speedup) continue;
    const Timing& timing = *one.timing;
    if (!every_case && !disagree({timing.speedup, timing.speedup_ci}, wall_speedup_of(timing)))
      continue;
    rows.push_back({"  " + one.id, figure(timing.baseline_wall_us.value_or(0)),
                    figure(timing.wall_us.value_or(0)), wall_speedup_figure(timing)});
  }
  if (!rows.empty()) rows.insert(rows.begin(), {"  case", "base µs", "wall µs", "wall speedup"});
  return rows;
}

KernelListing list_kernels(const Result& result) {
  const CaseResult* chosen = nullptr;
  double most_excess_us = 0;
  for (const CaseResult& one : result.cases) {
    if (!one.timing || !one.timing->kernel_trace) continue;
    const Timing& timing = *one.timing;
    const double excess_us = timing.time_us - timing.roofline_us.value_or(timing.floor_us);
    if (chosen != nullptr && (excess_us <= most_excess_us || !timing.kernel_trace->missing.empty()))
      continue;
    chosen = &one;
    most_excess_us = excess_us;
  }
  if (chosen == nullptr) return {};

  const KernelTrace& trace = *chosen->timing->kernel_trace;
  KernelListing listing{.summary = trace_summary(chosen->id, trace)};
  if (trace.kernels.empty()) return listing;
  listing.rows.push_back({"  kernel", "from", "calls", "µs", "grid", "block", "regs", "occupancy"});
  TracedKernel rest{.name = "others", .launches = trace.launches, .time_us = trace.time_us};
  for (size_t i = 0; i < std::min(trace.kernels.size(), kMostKernelsShown); ++i) {
    listing.rows.push_back(kernel_row(trace.kernels[i]));
    rest.launches -= std::clamp<int64_t>(trace.kernels[i].launches, 0, rest.launches);
    rest.time_us = std::max(rest.time_us - trace.kernels[i].time_us, 0.0);
  }
  if (rest.launches > 0) listing.rows.push_back(kernel_row(rest));
  return listing;
}

std::string short_kernel_name(std::string_view signature) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  if (signature.starts_with("void ")) signature.remove_prefix(5);
  std::string name;
  for (int depth = 0; !signature.empty();) {
    if (signature.starts_with(kUnnamed)) {
      signature.remove_prefix(kUnnamed.size());
      continue;
    }
    const char letter = signature.front();
    signature.remove_prefix(1);
    if (letter == '(' && depth == 0) break;
    if (letter == '<') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  return name.substr(name.rfind(' ') + 1);  // after any other return type
}

}  // namespace kjudge
