#include "device/gpu_monitor.hpp"

#include <algorithm>
#include <array>

#include "support/shared_library.hpp"

namespace kjudge {
namespace {

// From NVML's interface, whose header not every toolkit has.
constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr int kDieSensor = 0;
constexpr size_t kProcessInfoBytes = 24;

struct Throttle {
  const char* name;
  unsigned long long bits;
};

/// An idle GPU, and clocks that were set on purpose, are not throttled.
constexpr std::array kThrottles{Throttle{"power", 0x04}, Throttle{"thermal", 0x20 | 0x40},
                                Throttle{"hardware", 0x08 | 0x80}};

void widen(int64_t value, int64_t& least, int64_t& most) {
  if (value == 0) return;
  least = least == 0 ? value : std::min(least, value);
  most = std::max(most, value);
}

}  // namespace

/// A query that this driver or GPU does not support gives 0.
class GpuMonitor::Nvml {
 public:
  Nvml(const std::string& uuid, const std::string& library) : library_(library) {
    if (library_.require<int()>("nvmlInit_v2")() != kSuccess)
      throw MachineError("NVML did not start");
    if (!ask("nvmlDeviceGetHandleByUUID", uuid.c_str(), &gpu_)) {
      ask("nvmlShutdown");
      throw MachineError("NVML does not know " + uuid);
    }
  }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() { ask("nvmlShutdown"); }

  int64_t sensor(const char* function, int which) const {
    unsigned value = 0;
    return ask(function, gpu_, which, &value) ? value : 0;
  }

  unsigned long long throttle_bits() const {
    unsigned long long bits = 0;
    const bool known = ask("nvmlDeviceGetCurrentClocksEventReasons", gpu_, &bits) ||
                       ask("nvmlDeviceGetCurrentClocksThrottleReasons", gpu_, &bits);
    return known ? bits : 0;
  }

  int64_t processes(const char* function) const {
    constexpr unsigned kRoom = 64;
    std::array<uint64_t, kRoom * kProcessInfoBytes / sizeof(uint64_t)> unread{};
    unsigned count = kRoom;
    auto* query = library_.find<int(void*, unsigned*, void*)>(function);
    const int status = query == nullptr ? -1 : query(gpu_, &count, unread.data());
    return status == kSuccess || status == kInsufficientSize ? count : 0;
  }

 private:
  template <class... Arguments>
  bool ask(const char* name, Arguments... arguments) const {
    auto* function = library_.find<int(Arguments...)>(name);
    return function != nullptr && function(arguments...) == kSuccess;
  }

  SharedLibrary library_;
  void* gpu_ = nullptr;
};

GpuMonitor::GpuMonitor(const std::string& uuid, const std::string& library) {
  try {
    if (uuid.empty()) throw MachineError("there is no GPU");
    nvml_ = std::make_unique<Nvml>(uuid, library);
  } catch (const MachineError& error) {
    problem_ = error.what();
  }
}

GpuMonitor::~GpuMonitor() = default;

void GpuMonitor::read(int own_processes) {
  if (!nvml_) return;
  Conditions& seen = conditions_ ? *conditions_ : conditions_.emplace();
  ++seen.readings;
  // First, since the reasons are of this moment, and the GPU has just gone idle.
  const unsigned long long bits = nvml_->throttle_bits();
  for (const auto& [name, own_bits] : kThrottles) {
    if ((bits & own_bits) != 0 && std::ranges::count(seen.throttle_reasons, name) == 0)
      seen.throttle_reasons.emplace_back(name);
  }
  widen(nvml_->sensor("nvmlDeviceGetClockInfo", kSmClock), seen.min_clock_mhz, seen.max_clock_mhz);
  widen(nvml_->sensor("nvmlDeviceGetClockInfo", kMemoryClock), seen.min_memory_clock_mhz,
        seen.max_memory_clock_mhz);
  seen.max_temperature_c =
      std::max(seen.max_temperature_c, nvml_->sensor("nvmlDeviceGetTemperature", kDieSensor));
  const int64_t computing = nvml_->processes("nvmlDeviceGetComputeRunningProcesses_v3");
  const int64_t drawing = nvml_->processes("nvmlDeviceGetGraphicsRunningProcesses_v3");
  seen.other_processes =
      std::max(seen.other_processes, std::max<int64_t>(computing - own_processes, 0) + drawing);
}

}  // namespace kjudge
