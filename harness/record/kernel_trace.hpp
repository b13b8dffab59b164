// What one call launched on the GPU. docs/record.md describes each field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjudge {

/// The origin of a kernel that the submission's own code launched.
inline constexpr std::string_view kOwnOrigin = "own";

inline constexpr size_t kMostTracedKernels = 32;
inline constexpr size_t kMostKernelNameWidth = 240;

/// The launches of one kernel with one grid and block, or all the copies, or all the fills.
struct TracedKernel {
  std::string name;
  std::string origin;  ///< kOwnOrigin, a library's name, "driver", or empty if it is not known
  int64_t launches = 1;
  double time_us = 0;  ///< of them all
  std::vector<int64_t> grid;
  std::vector<int64_t> block;
  std::optional<int64_t> registers;
  std::optional<int64_t> shared_bytes;
  /// The share of a multiprocessor's warps that its blocks can fill, and what keeps that below 1.
  std::optional<double> occupancy;
  std::string limited_by;
};

struct KernelTrace {
  std::string missing;  ///< why there is no trace; the rest is then empty
  // Over all the launches, listed or not.
  int64_t launches = 0;
  double time_us = 0;
  std::optional<double> own_share;  ///< of that time; absent if some origin is not known
  std::optional<int64_t> peak_memory_bytes;
  std::vector<TracedKernel> kernels;  ///< the longest first
};

}  // namespace kjudge
