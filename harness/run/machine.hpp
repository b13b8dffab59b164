// A device that is open for judging, and all that requests on it can share.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "judge/server_process.hpp"
#include "process/gpu_lock.hpp"
#include "run/problem_modules.hpp"
#include "run/request.hpp"

namespace kjudge {

struct MachineSpec {
  DeviceChoice device;
  std::string python;  ///< the interpreter; empty for the one on PATH
  std::vector<std::string> variables;
  bool sandboxed = false;
  std::vector<std::string> flags;  ///< the sandbox shows the folders that they name
  std::vector<fs::path> hidden;    ///< from the sandbox, even inside a folder that it shows
};

/// What the options say of the machine. Throws UsageError.
MachineSpec machine_spec(const RunOptions& options, const DeviceChoice& device);

/// Any number of threads may use it at once.
class Machine {
 public:
  /// Settles "auto" on a GPU if one can be opened, and else on the cpu device, saying why. Throws
  /// MachineError if the device or the sandbox that was asked for cannot be used.
  Machine(const MachineSpec& spec, Events& events);
  Machine(const Request& request, Events& events)
      : Machine(machine_spec(request.options, request.device), events) {}

  const Environment& environment() const { return environment_; }
  bool sandboxed() const { return native_.sandbox.has_value(); }
  ProblemModules& modules() { return modules_; }

  /// Starts Python the first time, to see that it has PyTorch, and returns their versions. With
  /// `as_checker` it starts a checker's beside it. Throws UsageError or MachineError.
  std::string open_python(Events& events, bool as_checker = false);
  /// `with_python` needs `open_python` first.
  ProcessSetup process_setup(ProcessSetup::Side side, bool with_python);

  /// Takes one of the processes that opening started, if it suits the setup.
  std::unique_ptr<ServerProcess> start(const ProcessSetup& setup);
  int spare_processes();
  void end_spare_processes(const std::function<bool(const ProcessSetup&)>& unwanted = {});

 private:
  void open_device(Events& events);
  void probe();

  std::string interpreter_;
  ProcessSetup native_;
  Environment environment_;
  ProblemModules modules_;

  std::mutex mutex_;
  std::optional<ProcessSetup> python_;
  std::string pytorch_;
  std::vector<std::unique_ptr<ServerProcess>> spares_;
};

}  // namespace kjudge
