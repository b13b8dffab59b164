#include "batch/batch_devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

#include "batch/scheduler.hpp"
#include "process/interrupt.hpp"
#include "run/all_machines.hpp"
#include "submission/builder.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

BatchDevices::BatchDevices(const BatchPlan& plan, Events& events) : plan_(plan), events_(events) {
  for (const BatchPlan::Pending& one : plan.pending)
    (one.item->device().empty() ? python_ : native_) = true;
  MachineSpec spec = machine_spec(plan.options, plan.device);
  spec.sandboxed = plan.sandboxed();
  spec.hidden = {plan.tree.root, plan.batch.out, plan.batch.against, plan.contest.file};
  for (const ProblemPtr& task : plan.catalog.tasks())
    spec.hidden.emplace_back(task->private_folder);
  machines_ = open_machines(spec, events, [this](Machine& opened) { prepare(opened); });

  std::vector<std::string> names(count());
  for (size_t i = 0; i < count(); ++i) names[i] = machine(i).environment().device_name;
  plan.check_devices(names);
  events.notice(fmt::format("using {}", join(names, ", ")));
  if (std::ranges::count(names, names.front()) != std::ssize(names)) {
    events.notice(
        "these GPUs differ, so their records will be ranked apart; choose some with "
        "CUDA_VISIBLE_DEVICES");
  }
}

void BatchDevices::prepare(Machine& opened) {
  // An organiser's task that does not compile stops the batch now, and is no entrant's failure.
  std::set<std::string> tasks;
  for (const auto& [item, reason] : plan_.pending) {
    if (item->on_given_problem() && tasks.insert(item->task).second)
      opened.modules().with_libraries(*plan_.catalog.find(item->task), opened.environment());
  }
  try {
    if (python_) opened.open_python(events_);
  } catch (const MachineError& error) {
    check_interrupt();
    if (!native_ || !monitors_.empty()) throw;
    python_ = false;
    events_.notice(fmt::format("leaving the Python entries for a later run: {}", error.what()));
  }
  opened.end_spare_processes();
  monitors_.push_back(std::make_unique<GpuMonitor>(opened.environment().device_uuid));
}

bool BatchDevices::overlap() const {
  return builds_overlap_timing(machine(0).environment().device, static_cast<int>(count()));
}

size_t BatchDevices::build_threads() const {
  if (const size_t jobs = plan_.batch.jobs; jobs > 0) return std::max(jobs, count());
  return std::min(kjudge::build_threads(overlap(), count(), python_),
                  std::max(plan_.pending.size(), count()));
}

size_t BatchDevices::threads() const {
  if (plan_.batch.jobs > 0) return build_threads();
  return threads_for(build_threads(), count(), overlap(), submissions_that_fit(python_));
}

}  // namespace kjudge
