// A run whose problem is a PyTorch reference: a contest folder, or --reference.
#pragma once

#include "protocol/messages.hpp"
#include "run/selection.hpp"
#include "support/files.hpp"

namespace kjudge {

struct ReferencePlan {
  ModelReference reference;
  std::shared_ptr<const Task> task;  ///< it has only a name
  Config config;                     ///< one case for each variant of the inputs
  fs::path folder;                   ///< the contest folder, if it is one
};

/// Nothing if the options name built-in tasks. For a folder, its entry becomes the submission
/// unless others are given. Throws UsageError.
std::optional<ReferencePlan> plan_reference(Options& options);

/// What a sandbox shows for it: the reference, or all of a contest folder. Throws UsageError.
std::vector<fs::path> reference_files(const ReferencePlan& plan);

}  // namespace kjudge
