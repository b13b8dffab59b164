// Results as the traces of SOL-ExecBench and FlashInfer-Bench: a line of JSON for each workload.
#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"
#include "report/writers/trace_workloads.hpp"

namespace kjudge {

/// Whether its problem comes from one of the two.
bool has_trace_format(const Result& result);

struct Traces {
  std::string lines;
  std::vector<std::string> left_out;  ///< workloads that were not judged, which no status describes
};

/// `workloads` are those of the result's definition. Throws UsageError if one that was judged is
/// not among them, or has other axes by now.
void add_traces(Traces& traces, const Record& record, const Result& result,
                const std::vector<Json>& workloads);

}  // namespace kjudge
