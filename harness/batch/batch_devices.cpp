#include "batch/batch_devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

#include "device/host_info.hpp"
#include "process/interrupt.hpp"
#include "submission/builder.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

BatchDevices::BatchDevices(const BatchPlan& plan, Events& events) : plan_(plan), events_(events) {
  for (const BatchPlan::Pending& one : plan.pending)
    (one.item->device().empty() ? python_ : native_) = true;
  const size_t gpus = plan.device.kind == "cpu" || plan.device.gpu ? 0 : most_gpus();
  std::vector<std::string> failures;
  for (size_t gpu = 0; gpus > 1 && gpu < gpus; ++gpu) {
    try {
      open(parse_device(fmt::format("cuda:{}", gpu)));
    } catch (const MachineError& error) {
      check_interrupt();
      failures.push_back(fmt::format("going on without cuda:{}: {}", gpu, error.what()));
    }
  }
  if (machines_.empty()) {
    open(plan.device);
  } else {
    for (const std::string& failure : failures) events.notice(failure);
  }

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

void BatchDevices::open(const DeviceChoice& device) {
  MachineSpec spec = machine_spec(plan_.options, device);
  spec.sandboxed = plan_.sandboxed();
  spec.hidden = {plan_.tree.root, plan_.batch.out, plan_.batch.against, plan_.contest.file};
  for (const ProblemPtr& task : plan_.catalog.tasks())
    spec.hidden.emplace_back(task->private_folder);
  auto opened = std::make_unique<Machine>(spec, events_);

  // An organiser's task that does not compile stops the batch now, and is no entrant's failure.
  std::set<std::string> tasks;
  for (const auto& [item, reason] : plan_.pending) {
    if (item->on_given_problem() && tasks.insert(item->task).second)
      opened->modules().with_libraries(*plan_.catalog.find(item->task), opened->environment());
  }
  try {
    if (python_) opened->open_python(events_);
  } catch (const MachineError& error) {
    check_interrupt();
    if (!native_ || !machines_.empty()) throw;
    python_ = false;
    events_.notice(fmt::format("leaving the Python entries for a later run: {}", error.what()));
  }
  opened->end_spare_processes();
  monitors_.push_back(std::make_unique<GpuMonitor>(opened->environment().device_uuid));
  machines_.push_back(std::move(opened));
}

bool BatchDevices::overlap() const {
  return builds_overlap_timing(machine(0).environment().device, static_cast<int>(count()));
}

size_t BatchDevices::build_threads() const {
  if (const size_t jobs = plan_.batch.jobs; jobs > 0) return std::max(jobs, count());
  // A PyTorch extension takes two compilers, and each of those far more memory.
  const size_t bytes_each = size_t{python_ ? 4U : 1U} << 30;
  const size_t cores =
      static_cast<size_t>(usable_cores()) - (overlap() ? kSpareCores * count() : 0);
  return std::max(
      std::min({cores / (python_ ? 2 : 1), host_free_bytes() / bytes_each, plan_.pending.size()}),
      count());
}

}  // namespace kjudge
