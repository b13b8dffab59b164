// A reference in PyTorch, in whatever format, and how it is to be judged.
#pragma once

#include <string>
#include <vector>

#include "problem/case.hpp"
#include "support/python_file.hpp"

namespace kjudge {

struct ModelSpec {
  // From the format's reader.
  PythonFile file;   ///< the problem's main file, which need not be Python
  std::string mode;  ///< "train" or "eval"
  /// The module of harness/python/kjudge_torch/formats that reads it.
  std::string format = "model";
  std::string details;             ///< whatever else that module needs
  std::vector<std::string> files;  ///< the other files and folders that it reads
  std::string platform;            ///< whose own rule is reported beside ours; may be empty
  /// If set, a native entry exports a C function of this name in place of kj_solve, and the
  /// format's module calls it.
  std::string entry_point;
  /// Whether --set, --config, --dtype and --backward apply. Otherwise the problem fixes all that.
  bool is_adjustable = false;
  /// Whether an entry is a ModelNew or a kj_solve. Otherwise the format's module says what one is,
  /// and writes the starters.
  bool takes_model_new = false;

  // From the options.
  std::string dtype;     ///< that models and inputs are cast to; empty to leave them
  std::string baseline;  ///< "tf32" or "compile"; empty for eager
  bool backward = false;
  bool platform_decides = false;
  bool non_finite = false;
};

/// For each workload its declared inputs, named as the workload is, and then their variants, named
/// "WORKLOAD:VARIANT". Throws UsageError if there are too many, or two of one id.
std::vector<Case> reference_cases(const std::vector<Workload>& workloads, bool non_finite);

/// Those that the cases came from, in order.
std::vector<Workload> workloads_of(const std::vector<Case>& cases);

}  // namespace kjudge
