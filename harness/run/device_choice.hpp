// From --device to a device that works.
#pragma once

#include "judge/worker_process.hpp"
#include "submission/submission.hpp"

namespace kjudge {

/// The setup's device is "auto" if neither the option nor the submissions' kinds decide it.
/// Throws UsageError, or MachineError if the GPU's number is not among the visible ones.
WorkerSetup choose_device(std::string_view option, const std::vector<SubmissionSpec>& submissions);

/// How many GPUs may be visible, at most. Only opening one tells whether it can be used.
size_t most_gpus();

/// Settles "auto" on a GPU if one can be opened, and else on the cpu device, saying why.
/// Throws MachineError if the device that was asked for cannot be used.
std::unique_ptr<WorkerProcess> open_first_worker(WorkerSetup& setup);

}  // namespace kjudge
