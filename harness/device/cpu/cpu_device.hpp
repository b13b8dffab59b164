// The cpu device: host memory, OpenMP threads and the host's clock.
#pragma once

#include "device/device.hpp"

namespace kjudge {

std::unique_ptr<Device> open_cpu_device();

}  // namespace kjudge
