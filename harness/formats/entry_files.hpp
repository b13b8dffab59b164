// What one submission of a batch consists of.
#pragma once

#include "formats/entry_tree.hpp"
#include "record/verdict.hpp"

namespace kjudge {

struct ItemFiles {
  fs::path source;
  fs::path reference;         ///< unless its problem is the catalog's
  std::vector<fs::path> all;  ///< those two, and whatever else it may read
  std::string stamps;         ///< of all those, when they were found
  std::string defect;         ///< why it cannot be judged; the above are then as far as they got
  Verdict verdict = Verdict::kCompileError;  ///< for the defect
};

/// `problems` is KernelBench's folder of them.
ItemFiles find_files(const BatchItem& item, const fs::path& problems);

/// Throws UsageError if --problems holds no sample's problem. With the wrong folder, every good
/// record would give way to a judge_error.
void check_problems(const Tree& tree, const std::string& problems);

/// Whether any of the files has been written since find_files. If so, a fingerprint that was taken
/// in between may not be that of the bytes that were judged, and must not be stored.
bool has_changed(const ItemFiles& files);

}  // namespace kjudge
