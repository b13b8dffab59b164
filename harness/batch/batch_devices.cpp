#include "batch/batch_devices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/console.hpp"
#include "device/host_info.hpp"
#include "process/interrupt.hpp"
#include "run/device_choice.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

BatchDevices::BatchDevices(const BatchPlan& batch) : batch_(batch) {
  for (const BatchPlan::Pending& one : batch.pending) python_ |= one.item->device().empty();
  const WorkerSetup wanted = choose_device(batch.options.device, {});
  const size_t gpus = wanted.device == "cpu" || wanted.gpu ? 0 : most_gpus();
  std::vector<std::string> failures;
  for (size_t gpu = 0; gpus > 1 && gpu < gpus; ++gpu) {
    try {
      open(fmt::format("cuda:{}", gpu));
    } catch (const MachineError& error) {
      check_interrupt();
      failures.push_back(fmt::format("going on without cuda:{}: {}", gpu, error.what()));
    }
  }
  if (hosts_.empty()) {
    open(batch.options.device);
  } else {
    std::ranges::for_each(failures, notify);
  }
  std::vector<std::string> names(count());
  for (size_t i = 0; i < count(); ++i) names[i] = host(i).machine.device_name;
  batch.check_devices(names);
  notify(fmt::format("using {}", join(names, ", ")));
  if (std::ranges::count(names, names.front()) != std::ssize(names)) {
    notify(
        "these GPUs differ, so their records will be ranked apart; choose some with "
        "CUDA_VISIBLE_DEVICES");
  }
}

void BatchDevices::open(const std::string& device) {
  const Options& given = batch_.options;
  Options options{.submissions = {"baseline"},
                  .python = given.python,
                  .device = device,
                  .memory_limit_mib = given.memory_limit_mib,
                  .sandbox = given.sandbox};
  std::vector<std::string>& tasks = options.cases.tasks;
  for (const auto& [item, reason] : batch_.pending) {
    if (item->on_native_task() && std::ranges::count(tasks, item->task) == 0)
      tasks.push_back(item->task);
  }
  options.cases.dtype = given.cases.dtype;
  auto plan = std::make_unique<Plan>(options);
  plan->flags = split_words(join(given.flags, " "));  // for the folders that they name
  plan->open();
  if (python_) plan->open_python();
  plan->end_spare_workers();
  if (std::optional<Sandbox>& sandbox = plan->setup.sandbox) {
    // They may lie inside a folder that the sandbox shows, such as /usr.
    sandbox->hide(batch_.tree.root);
    sandbox->hide(given.batch.out);
  }
  monitors_.push_back(std::make_unique<GpuMonitor>(plan->machine.device_uuid));
  hosts_.push_back(std::move(plan));
}

bool BatchDevices::overlap() const {
  return builds_overlap_timing(host(0).machine.device, static_cast<int>(count()));
}

size_t BatchDevices::build_threads() const {
  if (const size_t jobs = batch_.options.batch.jobs; jobs > 0) return std::max(jobs, count());
  // A PyTorch extension takes two compilers, and each of those far more memory.
  const size_t bytes_each = size_t{python_ ? 4U : 1U} << 30;
  const size_t cores =
      static_cast<size_t>(usable_cores()) - (overlap() ? kSpareCores * count() : 0);
  return std::max(
      std::min({cores / (python_ ? 2 : 1), host_free_bytes() / bytes_each, batch_.pending.size()}),
      count());
}

}  // namespace kjudge
