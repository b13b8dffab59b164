// What one submission of a batch consists of.
#pragma once

#include "batch/tree.hpp"
#include "record/verdict.hpp"

namespace kjudge {

struct ItemFiles {
  fs::path source;
  fs::path reference;         ///< unless the task is a native one
  std::vector<fs::path> all;  ///< those two, and whatever else it may read
  std::string defect;         ///< why it cannot be judged; the above are then as far as they got
  Verdict verdict = Verdict::kCompileError;  ///< for the defect
};

/// `problems` is KernelBench's folder of them.
ItemFiles find_files(const BatchItem& item, const fs::path& problems);

}  // namespace kjudge
