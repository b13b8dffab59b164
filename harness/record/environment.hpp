// The machine that a run was measured on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kjudge {

/// Numbers that do not apply to the device, or could not be read, are 0.
struct Environment {
  std::string device;  ///< "cuda" or "cpu"
  std::string device_name;
  std::string device_uuid;
  std::string architecture;  ///< "sm_90", "x86_64"
  int64_t processors = 0;    ///< multiprocessors, or usable cores
  int64_t memory_bytes = 0;
  int64_t l2_bytes = 0;
  int64_t max_clock_mhz = 0;
  int64_t max_memory_clock_mhz = 0;
  std::string driver;
  std::string cuda_runtime;
  std::string host_cpu;
  std::string system;
  std::string pytorch;  ///< its version and Python's, if the run used them
};

/// The GPU's state, over the readings taken after each timed case. What could not be read is 0.
struct Conditions {
  int64_t readings = 0;
  int64_t min_clock_mhz = 0;
  int64_t max_clock_mhz = 0;
  int64_t min_memory_clock_mhz = 0;
  int64_t max_memory_clock_mhz = 0;
  int64_t max_temperature_c = 0;
  std::vector<std::string> throttle_reasons;  ///< "power", "thermal" or "hardware"
  int64_t other_processes = 0;                ///< the most at any one reading
};

}  // namespace kjudge
