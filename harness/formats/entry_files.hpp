// What one submission of a batch consists of.
#pragma once

#include "formats/entry_tree.hpp"
#include "record/verdict.hpp"

namespace kjudge {

struct ItemFiles {
  fs::path source;
  fs::path reference;         ///< unless its problem is the catalog's
  std::vector<fs::path> all;  ///< those two, and whatever else it may read
  std::string defect;         ///< why it cannot be judged; the above are then as far as they got
  Verdict verdict = Verdict::kCompileError;  ///< for the defect
};

/// `problems` is KernelBench's folder of them.
ItemFiles find_files(const BatchItem& item, const fs::path& problems);

/// Throws UsageError if --problems holds no sample's problem. With the wrong folder, every good
/// record would give way to a judge_error.
void check_problems(const Tree& tree, const std::string& problems);

/// It changes whenever one of the files is written. A fingerprint that was taken between two that
/// differ may not be that of the bytes that were judged, and must not be stored.
std::string stamps_of(const ItemFiles& files);

}  // namespace kjudge
