// One case to be judged, and what came of it.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "protocol/messages.hpp"

namespace kjudge {

// What is done after a case's first checked calls.

struct CheckOnly {};
struct Timed {};
/// A profiler or a sanitizer is watching: one call, with no hold, guard bands or baseline.
struct UnderTool {};
/// One call, and then a look at whether a Python entry has a kernel of its own.
struct OwnKernelSearch {};
/// A few calls whose kernels are listed. The worker must take no timed sample afterwards.
struct Tracing {};
/// No call at all: it shows whether a worker can map the case's tensors.
struct MappingOnly {};
/// For `kjudge bench`: up to `count` samples of one role, in place of the timing protocol.
struct Sampling {
  Role role = Role::kSubmission;
  int64_t count = 0;
};
/// For `kjudge compare`: the new submission against the old, until half the 95% interval of their
/// ratio is the share `precision`. If it then reaches beyond `threshold`, until it is half as wide.
struct PairedTiming {
  double precision = 0;
  double threshold = 0;
};

using JobMode = std::variant<CheckOnly, Timed, UnderTool, OwnKernelSearch, MappingOnly, Sampling,
                             PairedTiming, Tracing>;

struct CaseJob {
  ProblemPtr problem;  ///< with its modules built
  Case spec;
  JobMode mode;
  uint64_t run_seed = 0;
  int64_t least_calls = 0;
  double timeout_s = 0;

  template <class Mode>
  bool is() const {
    return std::holds_alternative<Mode>(mode);
  }
};

struct CaseOutcome {
  CaseResult result;
  bool unclear = false;          ///< the failure may be the judge's or the machine's
  bool tainted = false;          ///< the worker must not be used again
  bool cannot_share = false;     ///< the two processes could not map the same device memory
  bool lacked_room = false;      ///< the checker left out a run for want of memory
  bool over_host_limit = false;  ///< a process used more than --memory-limit
  int64_t calls = 0;             ///< how often the submission was called
  double compared_s = 0;         ///< how long the checker took over the answers
  bool of_old = false;           ///< the last call was that of the old submission of a pair
  std::optional<bool> own_kernel;
  std::optional<Probes> probes;
};

}  // namespace kjudge
