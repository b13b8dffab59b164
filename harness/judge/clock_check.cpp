#include "judge/clock_check.hpp"

#include <algorithm>

#include "record/statistics.hpp"

namespace kjudge {
namespace {

/// The overheads of two processes differ by their Python, their caches and the scheduler's moods.
constexpr double kTimesBaselineOverhead = 3;
constexpr double kSlackUs = 1000;

/// Upper limits, with a wide margin, for capturing one element of a strided output.
constexpr double kStridedOnGpuUs = 0.001;
constexpr double kStridedOnCpuUs = 0.2;

}  // namespace

ClockCheck::ClockCheck(const CaseLayout& layout, bool on_gpu) : strided_copy_us_(0) {
  for (const TensorLayout& output : layout.outputs) {
    strided_copy_us_ += static_cast<double>(element_count(output.shape)) *
                        (on_gpu ? kStridedOnGpuUs : kStridedOnCpuUs);
  }
}

void ClockCheck::note(const TakeSample& request, const Sample& sample, double elapsed_us) {
  // Under a hold the host's part of the call comes before the device's, and otherwise within it.
  const Reading& reading = sample.reading;
  const double overhead_us =
      elapsed_us - reading.time_us - (request.hold_us > 0 ? reading.host_us : 0);
  if (request.call.role == Role::kBaseline) baseline_overheads_us_.push_back(overhead_us);
  if (request.call.role != Role::kSubmission) return;
  submission_overheads_us_.push_back(overhead_us);
  strided_ |= sample.strided;
}

std::optional<double> ClockCheck::hidden_us() const {
  if (submission_overheads_us_.empty() || baseline_overheads_us_.empty()) return std::nullopt;
  // Other work on the host delays some samples of an honest worker, but not nine in ten.
  const double overhead_us = quantile(submission_overheads_us_, 0.1);
  const double usual_us = std::max(quantile(baseline_overheads_us_, 0.5), 0.0);
  const double allowed_us =
      kTimesBaselineOverhead * usual_us + kSlackUs + (strided_ ? strided_copy_us_ : 0);
  if (overhead_us <= allowed_us) return std::nullopt;
  return overhead_us - usual_us;
}

}  // namespace kjudge
