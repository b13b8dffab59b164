// Finds compilers and the CUDA toolkit's tools, and says how a submission is compiled.
#pragma once

#include "process/child.hpp"
#include "record/environment.hpp"
#include "support/files.hpp"

namespace kjudge {

inline constexpr double kBuildTimeoutS = 600;
inline constexpr int64_t kBuildMemoryBytes = int64_t{8} << 30;

/// In PyTorch's order: under CUDA_HOME or else CUDA_PATH, on PATH, or under /usr/local/cuda.
std::optional<fs::path> find_cuda_tool(const std::string& name);

/// The toolkit's folder: CUDA_HOME, CUDA_PATH, or the one that holds nvcc.
std::optional<fs::path> find_cuda_home();

/// The folder in a toolkit that holds the stub of libcuda, with which a module can be linked even
/// where there is no driver.
std::optional<fs::path> find_driver_stub_folder(const fs::path& cuda_home);

/// What to compile for, to have all of a GPU's instructions: "90a" for sm_90, but "86" for sm_86.
/// From Hopper on, some instructions, such as wgmma, exist only under the name with an "a".
std::string gpu_target(std::string_view architecture);

struct Toolchain {
  fs::path compiler;
  std::string version;                  ///< one line, for the record
  std::vector<std::string> flags;       ///< ours, then the user's
  std::vector<std::string> link_flags;  ///< last on the command, and not recorded
  std::vector<std::string> environment;
  std::string identity;  ///< all besides the sources that decides what is built
};

/// Throws MachineError if there is no compiler for the device.
Toolchain find_toolchain(const Environment& machine, const std::vector<std::string>& user_flags);

}  // namespace kjudge
