#include "device/cpu/cpu_device.hpp"
#include "device/device.hpp"
#include "support/files.hpp"
#include "support/home.hpp"
#include "support/shared_library.hpp"

namespace kjudge {

std::unique_ptr<Device> open_device(const std::string& kind) {
  if (kind == "cpu") return open_cpu_device();
  const fs::path path = home_folder() / "libkjudge_cuda.so";
  if (!fs::exists(path)) {
    throw MachineError(
        "this kjudge was built without the CUDA toolkit; put nvcc on PATH and build again");
  }
  const SharedLibrary library(path);
  return std::unique_ptr<Device>(library.require<decltype(kjudge_open_cuda)>("kjudge_open_cuda")());
}

}  // namespace kjudge
