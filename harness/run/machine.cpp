#include "run/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>

#include "submission/python.hpp"
#include "submission/sandbox_policy.hpp"
#include "support/errors.hpp"

namespace kjudge {
namespace {

using Side = ProcessSetup::Side;

ProcessSetup as(Side side, ProcessSetup setup) {
  setup.side = side;
  return setup;
}

Sandbox sandbox_for(const MachineSpec& spec) {
  Sandbox sandbox = open_sandbox(spec.flags);
  for (const fs::path& folder : spec.hidden) sandbox.hide(folder);
  for (const std::string& variable : spec.variables) {
    const fs::path value = variable.substr(variable.find('=') + 1);
    if (value.is_absolute()) sandbox.show(value);
  }
  return sandbox;
}

}  // namespace

MachineSpec machine_spec(const RunOptions& options, const DeviceChoice& device) {
  return {.device = device,
          .python = options.python,
          .variables = passed_variables(options),
          .sandboxed = options.sandbox.value_or(false),
          .flags = compiler_flags(options)};
}

Machine::Machine(const MachineSpec& spec, Events& events)
    : interpreter_(spec.python),
      native_{.device = spec.device.kind, .gpu = spec.device.gpu, .variables = spec.variables} {
  std::optional<Sandbox> sandbox;
  if (spec.sandboxed) sandbox = sandbox_for(spec);
  // The device is first opened outside the sandbox, and by none but our own code. On a freshly
  // booted host that loads nvidia_uvm and makes its device nodes, which cannot be done inside.
  open_device(events);
  if (!sandbox) return;
  native_.sandbox = std::move(sandbox);
  spares_.clear();
}

void Machine::probe() {
  spares_.clear();
  for (const Side side : {Side::kChecker, Side::kWorker})
    spares_.push_back(std::make_unique<ServerProcess>(as(side, native_)));
  for (const auto& process : spares_) environment_ = process->environment();
}

void Machine::open_device(Events& events) {
  const bool any_will_do = native_.device == "auto";
  if (any_will_do) native_.device = "cuda";
  try {
    return probe();
  } catch (const MachineError& error) {
    if (!any_will_do || error.what() == std::string_view(kExclusiveMode)) {
      throw MachineError(fmt::format("cannot use the {} device{}: {}", native_.device,
                                     native_.gpu ? " " + *native_.gpu : "", error.what()));
    }
    events.notice(fmt::format("using the cpu device, since no GPU can be used: {}", error.what()));
  }
  native_.device = "cpu";
  probe();
}

std::string Machine::open_python(Events& events, bool as_checker) {
  const std::lock_guard lock(mutex_);
  if (python_) return pytorch_;
  events.progress("starting PyTorch");
  ProcessSetup hosted = native_;
  Launch& launch = hosted.python.emplace(
      python_launch(interpreter_, environment_, BuildCache::from_environment()));
  launch.set_all(native_.variables);
  if (hosted.sandbox) show_python(*hosted.sandbox, launch);

  // A process in the sandbox can see no submission and no problem, and so is of no further use.
  auto worker = std::make_unique<ServerProcess>(as(Side::kWorker, hosted));
  if (as_checker && !sandboxed())
    spares_.push_back(std::make_unique<ServerProcess>(as(Side::kChecker, hosted)));
  pytorch_ = worker->environment().pytorch;
  if (!sandboxed()) spares_.push_back(std::move(worker));
  python_ = std::move(hosted);
  return pytorch_;
}

ProcessSetup Machine::process_setup(Side side, bool with_python) {
  const std::lock_guard lock(mutex_);
  if (!with_python) return as(side, native_);
  if (!python_) throw MachineError("Python has not been opened");
  return as(side, *python_);
}

std::unique_ptr<ServerProcess> Machine::start(const ProcessSetup& setup) {
  const std::lock_guard lock(mutex_);
  const auto spare = std::ranges::find_if(spares_, [&](const auto& process) {
    return setup.tool.empty() && process->setup().side == setup.side &&
           process->setup().python.has_value() == setup.python.has_value();
  });
  if (spare == spares_.end()) return std::make_unique<ServerProcess>(setup);
  std::unique_ptr<ServerProcess> taken = std::move(*spare);
  spares_.erase(spare);
  return taken;
}

int Machine::spare_processes() {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(spares_.size());
}

void Machine::end_spare_processes(const std::function<bool(const ProcessSetup&)>& unwanted) {
  const std::lock_guard lock(mutex_);
  std::erase_if(spares_,
                [&](const auto& process) { return !unwanted || unwanted(process->setup()); });
}

}  // namespace kjudge
