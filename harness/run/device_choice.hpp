// From --device and the submissions' kinds to a device.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/options.hpp"
#include "submission/submission.hpp"

namespace kjudge {

struct DeviceChoice {
  std::string kind;                ///< "cpu" or "cuda", or "auto" if nothing has decided it
  std::optional<std::string> gpu;  ///< the entry of CUDA_VISIBLE_DEVICES to use, if not the first
};

/// Throws UsageError, or MachineError if the GPU's number is not among the visible ones.
DeviceChoice parse_device(std::string_view option);

/// The same, once the submissions and --sanitize have had their say.
DeviceChoice choose_device(const RunOptions& options,
                           const std::vector<SubmissionSpec>& submissions);

/// How many GPUs may be visible, at most. Only opening one tells whether it can be used.
size_t most_gpus();

}  // namespace kjudge
