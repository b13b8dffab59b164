#include "run/sampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "support/text.hpp"

namespace kjudge {

BenchmarkRunner::BenchmarkRunner(const Request& request, Machine& machine, Events& events)
    : runner_(request, machine, events) {
  for (const Selection& selection : runner_.selections()) add_problem(selection);
  if (compile_error_) benchmarks_.clear();
}

void BenchmarkRunner::add_problem(const Selection& selection) {
  std::vector<Contender> contenders;
  for (size_t i = 0; i < runner_.request().submissions.size(); ++i) {
    const Built& built = contenders.emplace_back(runner_.build(selection, i)).built;
    if (built.error && !compile_error_)
      compile_error_ = fmt::format("compile_error in {}:\n{}", built.record.name, *built.error);
  }
  for (const Case& spec : selection.config.cases) {
    if (!can_time(spec)) continue;
    const auto add = [&](const std::string& name, const Contender& host, Role role) {
      benchmarks_.push_back(
          {fmt::format("{}/{}/{}", selection.problem->name, printable(spec.id), printable(name)),
           host, runner_.job(selection, spec, Timed()), role});
    };
    add("baseline", contenders.front(), Role::kBaseline);
    add("floor", contenders.front(), Role::kFloor);
    for (const Contender& contender : contenders) {
      if (contender.submission.name != "baseline")
        add(contender.submission.name, contender, Role::kSubmission);
    }
  }
}

CaseResult BenchmarkRunner::take_samples(const Benchmark& benchmark, int64_t count) {
  const std::string wanted =
      benchmark.job.problem->name + '\n' + benchmark.host.submission.argument;
  if (!supervisor_ || std::exchange(serving_, wanted) != wanted) {
    supervisor_.reset();
    supervisor_.emplace(runner_.supervise({benchmark.host}));
    serving_ = wanted;
  }
  CaseJob job = benchmark.job;
  CaseResult all;
  do {  // a job gives fewer samples than it was asked for, once its time is up
    const int64_t taken = all.timing ? std::ssize(all.timing->samples.time_us) : 0;
    job.mode = Sampling{benchmark.role, count - taken};
    // A model's weights come from the run's seed, and its worker has already made them.
    if (!job.problem->model) job.run_seed = mix(job.run_seed, ++batches_);
    CaseResult result = supervisor_->judge(job).result;
    if (!result.timing) return result;
    if (all.timing) {
      result.timing->held &= all.timing->held;
      std::ranges::copy(all.timing->samples.time_us,
                        std::back_inserter(result.timing->samples.time_us));
    }
    all = std::move(result);
  } while (all.timing && std::ssize(all.timing->samples.time_us) < count);
  return all;
}

}  // namespace kjudge
