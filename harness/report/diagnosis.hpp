// Why a result is as slow as it is: its floors, its latency and its kernels, as tables and words.
#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"
#include "report/writers/table.hpp"

namespace kjudge {

/// One sentence for each type of product whose arithmetic binds a case, or has no known peak.
std::vector<std::string> peak_notes(const Result& result);

/// Whether the speedup with launches tells another story than the device's.
bool latency_disagrees(const Result& result);

inline constexpr const char* kLatencyTitle = "From the call to its completion, with launches:";

/// A heading row and the cases whose two speedups disagree, or every timed case. Empty if none.
std::vector<Row> latency_rows(const Result& result, bool every_case);

/// The kernels of the traced case that lies furthest above its floor.
struct KernelListing {
  std::string summary;    ///< empty if nothing was to be traced
  std::vector<Row> rows;  ///< with a heading row; the first two columns are text
};
KernelListing list_kernels(const Result& result);

/// "at::native::reduce_kernel", without the return type, template arguments and parameters.
std::string short_kernel_name(std::string_view signature);

}  // namespace kjudge
