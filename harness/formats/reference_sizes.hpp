// Other sizes of a PyTorch reference, from other values of the constants at its top. All of it
// throws UsageError.
#pragma once

#include <string>
#include <vector>

#include "problem/model_spec.hpp"
#include "support/combinations.hpp"
#include "support/files.hpp"

namespace kjudge {

/// Each workload holds a changed copy of the reference.
inline constexpr size_t kMaxResizedSourceBytes = size_t{256} << 10;
inline constexpr size_t kMaxSetCombinations = 64;

/// One for each combination of the values.
std::vector<Workload> resized_workloads(const ModelSpec& model,
                                        const std::vector<Alternatives>& constants);

/// Those of a config: {"cases": [{"set": {"N": [1024, 4096]}}]}.
std::vector<Workload> read_resized_workloads(const ModelSpec& model, const fs::path& config);

}  // namespace kjudge
