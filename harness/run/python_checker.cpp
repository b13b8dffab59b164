#include "run/python_checker.hpp"

#include "device/host_info.hpp"

namespace kjudge {
namespace {

MachineSpec without_workers(MachineSpec spec) {
  spec.native_workers = false;
  return spec;
}

}  // namespace

PythonChecker::PythonChecker(const RunOptions& options, const DeviceChoice& device, Events& events)
    : machine_(without_workers(machine_spec(options, device)), events) {
  // Somebody is watching, and a profiler may slow it many times over.
  constexpr double kPatienceS = 3600;
  constexpr ProcessSetup::Side kSide = ProcessSetup::Side::kChecker;
  machine_.end_spare_processes();
  machine_.open_python(events, kSide);
  process_ = machine_.start(machine_.process_setup(kSide, /*with_python=*/true));
  process_->allow({kPatienceS, static_cast<int64_t>(host_free_bytes())});
}

}  // namespace kjudge
