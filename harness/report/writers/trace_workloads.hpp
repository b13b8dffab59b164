// A trace repeats its workload in full, which a record does not hold. So they are read again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "record/encode.hpp"
#include "support/files.hpp"

namespace kjudge {

/// By their definitions' names. Each is an object with a text `uuid` and an object `axes`.
using Workloads = std::map<std::string, std::vector<Json>>;

/// Where the workloads of a definition's file lie: beside it for SOL-ExecBench, and for
/// FlashInfer-Bench in the `workloads` beside its `definitions`.
fs::path workloads_folder(const fs::path& definition);

/// Those in the .jsonl files at any depth in the folder. Throws UsageError if one is malformed.
Workloads read_workloads(const fs::path& folder);

}  // namespace kjudge
