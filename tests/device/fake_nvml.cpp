// Stands in for NVML. Its GPU is quiet at the first reading, slower at the second, and at the third
// throttled and shared. It has only the older name for the throttle reasons, and no graphics query.
#include <array>
#include <string_view>

namespace {

struct State {
  unsigned clock_mhz;
  unsigned temperature_c;
  unsigned long long reasons;
  unsigned processes;
};

constexpr std::array kStates{State{1980, 40, 0x1, 1}, State{1755, 50, 0x2, 1},
                             State{1200, 88, 0x24, 100}};
size_t readings = 0;

const State& now() { return kStates.at(readings - 1); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvmlInit_v2() {
  readings = 0;
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** gpu) {
  *gpu = &readings;
  return std::string_view(uuid) == "GPU-1" ? 0 : 6;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*gpu*/, unsigned long long* reasons) {
  ++readings;
  *reasons = now().reasons;
  return 0;
}

int nvmlDeviceGetClockInfo(void* /*gpu*/, int clock, unsigned* mhz) {
  *mhz = clock == 1 ? now().clock_mhz : 2619;
  return 0;
}

int nvmlDeviceGetTemperature(void* /*gpu*/, int /*sensor*/, unsigned* degrees) {
  *degrees = now().temperature_c;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*gpu*/, unsigned* count, void* /*list*/) {
  const bool fits = now().processes <= *count;
  *count = now().processes;
  return fits ? 0 : 7;
}
}
#pragma GCC visibility pop
