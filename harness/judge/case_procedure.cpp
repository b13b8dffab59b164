#include "judge/case_procedure.hpp"

#include <algorithm>
#include <iterator>
#include <variant>

#include "judge/idle_watch.hpp"
#include "judge/timing.hpp"
#include "judge/tracing.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

/// One call per poison. Tiny cases get more, since one draw there may well miss a fault.
int64_t first_calls(const CaseJob& job, const CaseLayout& layout) {
  constexpr int64_t kTinyBytes = 4096;
  const int64_t calls = layout.moved_bytes() <= kTinyBytes ? 8 : 3;
  return std::max(job.is<UnderTool>() || job.is<OwnKernelSearch>() ? 1 : calls, job.least_calls);
}

/// Stops after about a second, so that any number of samples fits the case's time limit.
Timing take_samples(CheckedCalls& calls, const Sampling& sampling, const CaseLayout& layout) {
  if (sampling.role == Role::kFloor) calls.choose_floor();
  if (sampling.role == Role::kBaseline) calls.sample(Role::kBaseline);  // cold, and so not held
  Timing timing;
  std::vector<double>& times_us = timing.samples.time_us;
  const Stopwatch clock;
  do {
    times_us.push_back(calls.sample(sampling.role).time_us);
  } while (std::ssize(times_us) < sampling.count && clock.seconds() < 1);
  timing.held = calls.held();
  timing.time_us = std::max(times_us.front(), 1e-3);
  add_rates(timing, layout);
  return timing;
}

void check_and_time(CheckedCalls& calls, const CaseJob& job, const OpenedCase& opened,
                    CaseResult& result) {
  if (job.is<Tracing>()) {
    result.timing = {.kernel_trace = typical_trace([&] { return calls.trace(); })};
    return;
  }
  const CaseLayout& layout = opened.layout;
  // The baseline goes first, so that a broken reference shows before the submission is blamed.
  // A benchmark or a paired timing blames nobody, and is spared a baseline that may take seconds.
  if (job.is<CheckOnly>() || job.is<Timed>()) calls.sample(Role::kBaseline);
  while (calls.submission_calls() < first_calls(job, layout)) {
    calls.sample(Role::kSubmission);
    if (job.is<PairedTiming>()) calls.sample(Role::kOld);
  }
  const bool has_work = job.spec.timed && layout.items() > 0;
  if (has_work && job.problem->contract && calls.all_out_of_range()) {
    throw Failure(Verdict::kSkipped,
                  "every right value is too large for the dtype, so writing infinities would pass");
  }

  if (const auto* sampling = std::get_if<Sampling>(&job.mode)) {
    result.timing = take_samples(calls, *sampling, layout);
  } else if (const auto* paired = std::get_if<PairedTiming>(&job.mode)) {
    result.timing = time_pair(calls, result.seed, job.timeout_s, *paired);
  } else if (has_work && job.is<Timed>()) {
    result.timing = time_case(calls, opened, job, result.seed);
    std::ranges::copy(timing_warnings(*result.timing, calls.on_gpu()),
                      std::back_inserter(result.warnings));
  } else if (has_work && !job.is<UnderTool>()) {
    IdleWatch(calls).conclude();
  } else if (job.spec.timed && job.is<Timed>()) {
    result.warnings.emplace_back("the inputs are empty, so there is nothing to time");
  }
  result.errors = calls.errors();
}

}  // namespace

void make_calls(CheckedCalls& calls, const CaseJob& job, const OpenedCase& opened,
                CaseResult& result) {
  if (opened.arithmetic) result.flops = opened.arithmetic->flops;
  try {
    check_and_time(calls, job, opened, result);
  } catch (const Failure&) {
    result.platform_passes = calls.platform_passes();  // it may pass what we refuse
    throw;
  }
  result.platform_passes = calls.platform_passes();
}

}  // namespace kjudge
