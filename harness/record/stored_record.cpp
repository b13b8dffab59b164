#include "record/stored_record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "record/case_identity.hpp"
#include "record/mean_speedup.hpp"
#include "record/record_json.hpp"
#include "record/statistics.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/out_of_memory.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// The limits of a time or speedup: far outside any real one, yet no ratio of two overflows.
constexpr double kLeastFigure = 1e-12;
constexpr double kMostFigure = 1e15;

void check_figure(std::string_view field, double value) {
  if (value >= kLeastFigure && value <= kMostFigure) return;
  throw UsageError(fmt::format("{} is {}, but must be from {:g} to {:g}", field, value,
                               kLeastFigure, kMostFigure));
}

/// With few and noisy samples, a true interval can be as wide as a double allows.
void check_speedup(double speedup, const Interval& interval, std::string_view field = "speedup") {
  check_figure(field, speedup);
  if (interval[0] >= 0 && interval[0] <= speedup && speedup <= interval[1] &&
      std::isfinite(interval[1])) {
    return;
  }
  throw UsageError(fmt::format("{}_ci is [{}, {}], but must be finite and hold the speedup, {}",
                               field, interval[0], interval[1], speedup));
}

/// Of a Timing or a Result.
void settle_wall_speedup(auto& one) {
  if (!one.wall_speedup) return one.wall_speedup_ci.reset();
  const Ratio wall = wall_speedup_of(one);
  one.wall_speedup_ci = wall.interval;
  check_speedup(wall.value, wall.interval, "wall_speedup");
}

void settle_optional_figures(Timing& timing) {
  for (const auto& [field, value] : {std::pair("wall_us", timing.wall_us),
                                     {"baseline_wall_us", timing.baseline_wall_us},
                                     {"peak_tflop_s", timing.peak_tflop_s},
                                     {"compute_floor_us", timing.compute_floor_us},
                                     {"roofline_us", timing.roofline_us}}) {
    if (value) check_figure(field, *value);
  }
  if (!timing.wall_speedup && timing.wall_us && timing.baseline_wall_us)
    timing.wall_speedup = *timing.baseline_wall_us / *timing.wall_us;
  settle_wall_speedup(timing);
  timing.share_of_roofline.reset();
  if (timing.roofline_us) timing.share_of_roofline = *timing.roofline_us / timing.time_us;
  if (timing.kernel_trace && timing.kernel_trace->launches < 0)
    throw UsageError("kernel_trace.launches is negative");
}

void settle_timing(Timing& timing, bool on_gpu) {
  check_figure("time_us", timing.time_us);
  if (timing.speedup == 0) timing.speedup = timing.baseline_us / timing.time_us;
  if (timing.baseline_us == 0) timing.baseline_us = timing.speedup * timing.time_us;
  check_figure("baseline_us", timing.baseline_us);
  if (timing.floor_us != 0) check_figure("floor_us", timing.floor_us);
  if (timing.speedup_ci == Interval{}) timing.speedup_ci = {timing.speedup, timing.speedup};
  check_speedup(timing.speedup, timing.speedup_ci);
  timing.share_of_floor = timing.floor_us / timing.time_us;
  settle_optional_figures(timing);
  for (const double sample : timing.samples.time_us) check_figure("samples.time_us", sample);
  if (timing.stopped_by.empty()) timing.held = on_gpu;  // a minimal record omits both fields
}

void settle_result(Result& result, bool on_gpu) {
  const bool accepted = result.verdict == Verdict::kAccepted;
  for (size_t i = 0; i < result.cases.size(); ++i) {
    CaseResult& one = result.cases[i];
    if (!one.inputs.empty() && one.shape.empty()) one.shape = one.inputs.front().shape;
    if (!one.inputs.empty() && one.dtype.empty()) one.dtype = one.inputs.front().dtype;
    if (one.id.empty()) one.id = describe_shape(one);
    if (one.verdict != Verdict::kAccepted) one.timing.reset();
    if (accepted && is_failure(one.verdict)) {
      throw UsageError(fmt::format("verdict is accepted, but that of cases[{}] is {}", i,
                                   verdict_name(one.verdict)));
    }
    if (!one.timing) continue;
    try {
      settle_timing(*one.timing, on_gpu);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("cases[{}].{}", i, error.what()));
    }
  }
  result.task = normal_name(result.task);
  result.submission.author = normal_name(result.submission.author);
  if (result.submission.author.empty()) result.submission.author = "anonymous";
  const std::optional<Ratio> of_cases = mean_speedup(result);
  if (!accepted || is_weak(result) || (!result.speedup && !of_cases))
    return set_speedup(result, std::nullopt);
  const Ratio mean = of_cases.value_or(Ratio{1, {1, 1}});
  const double speedup = result.speedup.value_or(mean.value);
  const double margin = 1 + mean.half_width();
  result.speedup = speedup;
  if (!result.speedup_ci) result.speedup_ci = {speedup / margin, speedup * margin};
  check_speedup(speedup, *result.speedup_ci);
  if (!result.wall_speedup) set_speedup(result, Ratio{speedup, *result.speedup_ci});
  settle_wall_speedup(result);
}

}  // namespace

Record open_record(const std::string& text, const std::string& file_name) {
  Record record = parse_record(text, file_name);
  const bool on_gpu = record.environment.device == "cuda";
  for (size_t i = 0; i < record.results.size(); ++i) {
    try {
      name_file_if_out_of_memory(file_name, [&] { settle_result(record.results[i], on_gpu); });
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: results[{}].{}", printable(file_name), i, error.what()));
    }
  }
  return record;
}

Record load_record(const std::string& path) {
  return open_record(read_file(path, kMaxRecordBytes), path);
}

}  // namespace kjudge
