// A device that is open for judging, and all that requests on it can share.
#pragma once

#include <atomic>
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
  bool native_workers = true;    ///< whether one is worth starting at once
  std::vector<fs::path> hidden;  ///< from the sandbox, even inside a folder that it shows
};

/// What the options say of the machine. Throws UsageError.
MachineSpec machine_spec(const RunOptions& options, const DeviceChoice& device);

/// Any number of threads may use it at once.
class Machine {
 public:
  /// Settles "auto" on a GPU if one can be opened, and else on the cpu device, saying why. Throws
  /// MachineError if the device or the sandbox that was asked for cannot be used.
  Machine(const MachineSpec& spec, Events& events);
  /// For this request alone.
  Machine(const Request& request, Events& events);

  const Environment& environment() const { return environment_; }
  bool sandboxed() const { return native_.sandbox.has_value(); }
  ProblemModules& modules() { return modules_; }

  /// For the snapshots of lone references. No process sees it but a checker that takes any of them.
  const fs::path& lone_references() const { return lone_references_.path(); }
  /// Unpredictable, and the same for as long as the machine is open.
  uint64_t seed() const { return seed_; }

  /// Waits until no other judging is in the way.
  GpuLock take_turn(GpuLock::Use use, Events& events) const;

  /// Throws UsageError or MachineError if there is none.
  fs::path interpreter() const;
  bool has_python() const { return has_python_; }
  /// Starts Python the first time, to see that it has PyTorch, and returns their versions. Later
  /// processes are forked from it. The first is kept for that `side`. Throws UsageError or
  /// MachineError.
  std::string open_python(Events& events, ProcessSetup::Side side = ProcessSetup::Side::kWorker);

  /// `with_python` needs `open_python` first.
  ProcessSetup process_setup(ProcessSetup::Side side, bool with_python);

  /// Takes a process that opening started or that was kept warm, if one suits the setup.
  std::unique_ptr<ServerProcess> start(const ProcessSetup& setup);
  /// Keeps a checker for the next request with these `problems`. The oldest make way.
  void keep_warm(std::unique_ptr<ServerProcess> checker, const std::string& problems);
  void end_spare_processes(const std::function<bool(const ProcessSetup&)>& unwanted = {});

 private:
  struct Spare {
    std::unique_ptr<ServerProcess> process;
    std::string problems;  ///< empty if it has done nothing yet
  };

  void open_device(Events& events, bool with_worker);
  void probe(bool with_worker);

  std::string interpreter_;
  ProcessSetup native_;
  Environment environment_;
  ProblemModules modules_;
  ScratchFolder lone_references_;

  uint64_t seed_ = unpredictable_seed();
  std::mutex opening_python_;
  std::atomic<bool> has_python_ = false;
  std::mutex mutex_;
  std::optional<ProcessSetup> python_;
  std::string pytorch_;
  std::vector<Spare> spares_;
};

}  // namespace kjudge
