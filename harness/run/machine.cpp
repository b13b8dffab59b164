#include "run/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>

#include "process/fork_server.hpp"
#include "submission/python.hpp"
#include "submission/sandbox_policy.hpp"
#include "support/errors.hpp"
#include "support/timeline.hpp"

namespace kjudge {
namespace {

using Side = ProcessSetup::Side;

ProcessSetup as(Side side, ProcessSetup setup) {
  setup.side = side;
  return setup;
}

MachineSpec spec_for(const Request& request) {
  MachineSpec spec = machine_spec(request.options, request.device);
  spec.native_workers = !std::ranges::all_of(request.submissions, &SubmissionSpec::needs_python);
  return spec;
}

Sandbox sandbox_for(const MachineSpec& spec) {
  Sandbox sandbox = open_sandbox();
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
          .sandboxed = options.sandbox.value_or(false)};
}

Machine::Machine(const MachineSpec& spec, Events& events)
    : interpreter_(spec.python),
      native_{.device = spec.device.kind, .gpu = spec.device.gpu, .variables = spec.variables} {
  std::optional<Sandbox> sandbox;
  if (spec.sandboxed) sandbox = sandbox_for(spec);
  // The device is first opened outside the sandbox, and by none but our own code. On a freshly
  // booted host that loads nvidia_uvm and makes its device nodes, which cannot be done inside.
  open_device(events, spec.native_workers && !sandbox);
  if (!sandbox) return;
  native_.sandbox = std::move(sandbox);
  spares_.clear();
}

Machine::Machine(const Request& request, Events& events) : Machine(spec_for(request), events) {}

void Machine::probe(bool with_worker) {
  spares_.clear();
  spares_.push_back({std::make_unique<ServerProcess>(as(Side::kChecker, native_))});
  if (with_worker) spares_.push_back({std::make_unique<ServerProcess>(as(Side::kWorker, native_))});
  for (const Spare& spare : spares_) environment_ = spare.process->environment();
}

void Machine::open_device(Events& events, bool with_worker) {
  const bool any_will_do = native_.device == "auto";
  if (any_will_do) native_.device = "cuda";
  try {
    return probe(with_worker);
  } catch (const MachineError& error) {
    if (!any_will_do || error.what() == std::string_view(kExclusiveMode)) {
      throw MachineError(fmt::format("cannot use the {} device{}: {}", native_.device,
                                     native_.gpu ? " " + *native_.gpu : "", error.what()));
    }
    events.notice(fmt::format("using the cpu device, since no GPU can be used: {}", error.what()));
  }
  native_.device = "cpu";
  probe(with_worker);
}

GpuLock Machine::take_turn(GpuLock::Use use, Events& events) const {
  // Short waits are the rule where judgings overlap.
  constexpr double kWorthTellingS = 3;
  const TimelineStep step("wait", use == GpuLock::Use::kChecking ? "to check" : "to time");
  const Stopwatch clock;
  return {environment_.device_uuid, use, [clock, &events] {
            if (clock.seconds() > kWorthTellingS) events.waiting_for_gpu();
          }};
}

fs::path Machine::interpreter() const { return find_python(interpreter_); }

std::string Machine::open_python(Events& events, Side side) {
  const std::lock_guard opening(opening_python_);
  if (has_python_) return pytorch_;
  events.progress("starting PyTorch");
  ProcessSetup hosted = as(side, native_);
  Launch& launch = hosted.python.emplace(
      python_launch(interpreter_, environment_, BuildCache::from_environment()));
  launch.set_all(native_.variables);
  if (hosted.sandbox) show_python(*hosted.sandbox, launch);
  if (environment_value("KJUDGE_NO_FORK") != "1")
    launch.fork_server = std::make_shared<ForkServer>(program_launch(hosted), sandboxed());
  const GpuLock turn = take_turn(GpuLock::Use::kChecking, events);
  auto first = std::make_unique<ServerProcess>(hosted);
  pytorch_ = first->environment().pytorch;
  const std::lock_guard lock(mutex_);
  // In the sandbox it can see no submission and no problem, and so is of no further use.
  if (!sandboxed()) spares_.push_back({std::move(first)});
  python_ = std::move(hosted);
  has_python_ = true;
  return pytorch_;
}

ProcessSetup Machine::process_setup(Side side, bool with_python) {
  const std::lock_guard lock(mutex_);
  if (!with_python) return as(side, native_);
  if (!python_) throw MachineError("Python has not been opened");
  return as(side, *python_);
}

std::unique_ptr<ServerProcess> Machine::start(const ProcessSetup& setup) {
  std::unique_lock lock(mutex_);
  std::erase_if(spares_, [](const Spare& one) { return one.process->has_ended(); });
  auto spare = std::ranges::find_if(spares_, [&](const Spare& one) {
    const ProcessSetup& its = one.process->setup();
    return setup.tool.empty() && its.side == setup.side &&
           its.python.has_value() == setup.python.has_value() &&
           (one.problems.empty() || one.problems == setup.problems);
  });
  if (spare == spares_.end() && setup.takes_any_lone_reference) {
    spare = std::ranges::find_if(
        spares_, [](const Spare& one) { return one.process->setup().takes_any_lone_reference; });
  }
  if (spare == spares_.end()) {
    lock.unlock();
    const TimelineStep step(setup.side == Side::kChecker ? "checker" : "worker", "fork");
    return std::make_unique<ServerProcess>(setup);
  }
  std::unique_ptr<ServerProcess> taken = std::move(spare->process);
  spares_.erase(spare);
  return taken;
}

void Machine::keep_warm(std::unique_ptr<ServerProcess> checker, const std::string& problems) {
  /// Each holds a CUDA context and its model's weights.
  constexpr size_t kMostSpares = 8;
  if (problems.empty() || checker->broken() || !checker->has_opened_a_case()) return;
  const std::lock_guard lock(mutex_);
  spares_.push_back({std::move(checker), problems});
  if (spares_.size() > kMostSpares) spares_.erase(spares_.begin());
}

void Machine::end_spare_processes(const std::function<bool(const ProcessSetup&)>& unwanted) {
  const std::lock_guard lock(mutex_);
  std::erase_if(spares_,
                [&](const Spare& one) { return !unwanted || unwanted(one.process->setup()); });
}

}  // namespace kjudge
