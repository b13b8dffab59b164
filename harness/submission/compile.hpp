// Turns one source file into a module, or takes that from the cache.
#pragma once

#include "submission/build_cache.hpp"
#include "submission/submission.hpp"
#include "submission/toolchain.hpp"

namespace kjudge {

struct BuildContext {
  Environment machine;
  Toolchain toolchain;
  BuildCache cache;
  std::optional<Sandbox> sandbox;
};

/// The module is left in `folder`, which must be new. The record's hash is that of the bytes that
/// were compiled: a source that changes meanwhile is built again. Throws Interrupted, UsageError if
/// the source has gone or keeps changing, or MachineError if the machine is at fault.
Built compile(const SubmissionSpec& submission, const BuildContext& context, const fs::path& folder,
              const std::stop_token& cancelled);

}  // namespace kjudge
