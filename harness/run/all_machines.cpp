#include "run/all_machines.hpp"

#include <fmt/core.h>

#include "process/interrupt.hpp"
#include "support/errors.hpp"

namespace kjudge {

std::vector<std::unique_ptr<Machine>> open_machines(MachineSpec spec, Events& events,
                                                    const std::function<void(Machine&)>& prepare) {
  std::vector<std::unique_ptr<Machine>> machines;
  const auto open = [&](const DeviceChoice& device) {
    spec.device = device;
    auto machine = std::make_unique<Machine>(spec, events);
    prepare(*machine);
    machines.push_back(std::move(machine));
  };
  const DeviceChoice chosen = spec.device;
  const size_t gpus = chosen.kind == "cpu" || chosen.gpu ? 0 : most_gpus();
  std::vector<std::string> failures;
  for (size_t gpu = 0; gpus > 1 && gpu < gpus; ++gpu) {
    try {
      open(parse_device(fmt::format("cuda:{}", gpu)));
    } catch (const MachineError& error) {
      check_interrupt();
      failures.push_back(fmt::format("going on without cuda:{}: {}", gpu, error.what()));
    }
  }
  if (machines.empty()) {
    open(chosen);
  } else {
    for (const std::string& failure : failures) events.notice(failure);
  }
  return machines;
}

}  // namespace kjudge
