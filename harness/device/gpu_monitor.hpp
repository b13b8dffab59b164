// Reads a GPU's clocks, throttling and users through NVML. It changes nothing, and needs no
// context.
#pragma once

#include <memory>
#include <optional>

#include "record/environment.hpp"

namespace kjudge {

class GpuMonitor {
 public:
  /// Does not throw: without the library or the GPU, there are no readings.
  explicit GpuMonitor(const std::string& uuid, const std::string& library = "libnvidia-ml.so.1");
  ~GpuMonitor();

  /// Between samples only, since a query takes the driver's locks. Our processes are counted and
  /// not named, because in a container NVML gives the host's process ids.
  void read(int own_processes);

  const std::optional<Conditions>& conditions() const { return conditions_; }
  /// Why there are no readings.
  const std::string& problem() const { return problem_; }

 private:
  class Nvml;

  std::unique_ptr<Nvml> nvml_;
  std::optional<Conditions> conditions_;
  std::string problem_;
};

}  // namespace kjudge
