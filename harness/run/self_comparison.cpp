#include "run/self_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "run/paired_timing.hpp"
#include "support/errors.hpp"

namespace kjudge {
namespace {

/// Where the code and the tensors land differs between workers, and is part of the noise.
constexpr int64_t kComparisonsPerWorker = 50;

void add(const TimedPair& pair, double threshold, RepeatedComparisons& found) {
  const TimeRatio ratio = interleaved_ratio(pair.older, pair.newer);
  const auto [low, high] = ratio.interval(kAlpha);
  ++found.outcomes[decide(ratio, threshold, kAlpha)];
  found.misses += low > 0 || high < 0 ? 1 : 0;
  found.times_us.push_back(pair.older.time_us);
  found.ratios.push_back(std::exp(ratio.measured.value));
  found.detectable.push_back(
      std::expm1(std::max(-low, std::log1p(threshold) - ratio.measured.value)));
}

}  // namespace

RepeatedComparisons compare_repeatedly(const Request& request, Machine& machine, Events& events,
                                       int64_t count, double threshold) {
  Runner runner(request, machine, events);
  if (runner.selections().size() != 1) throw UsageError("--comparisons takes one task; name it");
  const Selection& selection = runner.selections().front();
  const auto timed = std::ranges::find_if(selection.config.cases, can_time);
  if (timed == selection.config.cases.end()) throw UsageError("no timed case was chosen");
  CaseJob job = runner.job(selection, *timed, Timed());
  RepeatedComparisons found{runner.new_record(), selection.problem->name, timed->id};

  std::vector sides{runner.build(selection, request.submissions.size() - 1),
                    runner.build(selection, 0)};
  for (const auto& [submission, built] : sides) {
    if (!built.error) continue;
    found.failure = fmt::format("compile_error in {}:\n{}", submission.name, *built.error);
    return found;
  }
  // Two kernels are never at one address, so one kernel is loaded twice, from two files.
  const ScratchFolder scratch;
  if (std::string& library = sides[0].submission.library; !library.empty()) {
    const fs::path copy = scratch.path() / "copy.so";
    fs::copy_file(std::exchange(library, copy), copy);
  }

  Supervisor supervisor = runner.supervise(sides);
  for (int64_t done = 0; done < count; ++done) {
    events.progress(fmt::format("comparison {} of {}", done + 1, count));
    if (done > 0 && done % kComparisonsPerWorker == 0) supervisor.start_afresh();
    job.run_seed = mix(request.seed, static_cast<uint64_t>(done));
    const TimedPair pair = time_in_pair(supervisor, job, threshold, kAlpha);
    if (pair.failure) {
      found.failure = fmt::format("comparison {} failed with {}", done + 1,
                                  describe_failure(pair.failure->result));
      return found;
    }
    add(pair, threshold, found);
  }
  found.record.complete = true;
  found.record.conditions = runner.conditions();
  return found;
}

}  // namespace kjudge
