// Finds compilers and the CUDA toolkit's tools, and says how a submission is compiled.
#pragma once

#include "process/child.hpp"
#include "record/environment.hpp"
#include "support/files.hpp"

namespace kjudge {

inline constexpr double kBuildTimeoutS = 600;
inline constexpr int64_t kBuildMemoryBytes = int64_t{8} << 30;

/// On PATH, under CUDA_HOME, or under /usr/local/cuda.
std::optional<fs::path> find_cuda_tool(const std::string& name);

struct Toolchain {
  fs::path compiler;
  std::string version;             ///< one line, for the record
  std::vector<std::string> flags;  ///< ours, then the user's
  std::vector<std::string> environment;
  std::string identity;  ///< all besides the sources that decides what is built
};

/// Throws MachineError if there is no compiler for the device.
Toolchain find_toolchain(const Environment& machine, const std::vector<std::string>& user_flags);

}  // namespace kjudge
