// Other sizes of a PyTorch reference, from other values of the constants at its top. All of it
// throws UsageError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problem/model_spec.hpp"
#include "support/combinations.hpp"
#include "support/files.hpp"

namespace kjudge {

/// Each workload holds a changed copy of the reference.
inline constexpr size_t kMaxResizedSourceBytes = size_t{256} << 10;
inline constexpr size_t kMaxSetCombinations = 64;

/// The source with a constant set to a word, a number, or numbers in brackets. Only running it
/// tells the constant's kind, so python/kjudge_torch/constants.py converts the value then, or
/// refuses it.
std::string with_value(std::string_view source, const std::string& name, const std::string& value);

/// One for each combination of the values.
std::vector<Workload> resized_workloads(const ModelSpec& model,
                                        const std::vector<Alternatives>& constants);

/// Those of a config: {"cases": [{"set": {"N": [1024, 4096]}}]}. If it names a "task", that must be
/// `problem`.
std::vector<Workload> read_resized_workloads(const ModelSpec& model, const std::string& problem,
                                             const fs::path& config);

}  // namespace kjudge
