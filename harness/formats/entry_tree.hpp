// Finds the submissions below a folder. docs/batches.md gives the layouts.
#pragma once

#include <vector>

#include "formats/catalog.hpp"
#include "support/files.hpp"

namespace kjudge {

/// As KernelBench numbers them.
struct ProblemNumber {
  uint64_t level = 0;
  uint64_t problem = 0;
};

struct BatchItem {
  enum class Layout { kTaskFile, kContestFolder, kKernelBench };

  Layout layout = Layout::kTaskFile;
  std::string id;  ///< its path below the batch's folder
  fs::path path;
  std::string author;
  std::string task;  ///< for the record; a native task's name only for a task file
  ProblemNumber problem;
  bool in_contest = false;  ///< `task` is a problem of the contest file's
  bool linked = false;      ///< a KernelBench sample that is a link, or lies in a linked folder

  bool is_folder() const { return layout == Layout::kContestFolder; }
  bool on_native_task() const { return layout == Layout::kTaskFile; }
  /// Whether its problem is the catalog's, and no reference that is found with the item.
  bool on_given_problem() const { return on_native_task() || in_contest; }
  /// What a native file calls for; empty for Python.
  std::string device() const;
};

struct Tree {
  fs::path root;
  std::vector<BatchItem> items;       ///< in order of id
  std::vector<std::string> left_out;  ///< what looks like a submission, and why it is none
};

/// If `root` is one contest entry, the tree's root lies above it, so that the entry has the id that
/// a batch of the whole contest gives it. Throws UsageError if the folder cannot be read.
Tree find_items(const fs::path& root, const Catalog& catalog);

}  // namespace kjudge
