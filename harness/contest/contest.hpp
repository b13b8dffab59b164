// A contest file: the organiser's problems and rules. docs/contest.md gives the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/catalog.hpp"
#include "report/comment.hpp"
#include "run/options.hpp"
#include "support/files.hpp"

namespace kjudge {

/// A PyTorch reference with some of its constants changed.
struct ResizedReference {
  std::string id;  ///< "batch_size=7,width=33"
  bool hidden = false;
  ProblemPtr problem;
};

struct ContestProblem {
  ProblemPtr problem;
  std::string title;
  std::string description;
  std::vector<ResizedReference> resized;  ///< the hidden ones last
  std::string sha256;                     ///< of what the contest file says of how it is judged
};

struct Contest {
  fs::path file;
  std::string title;
  std::vector<ContestProblem> problems;
  /// Whether a folder that matches none of the problems is judged against its own reference.
  bool own_references = true;
  LeaderboardRules ranking;
  Language language = Language::kEnglish;
  std::string device;
  std::optional<double> timeout_s;
  std::optional<int64_t> memory_limit_mib;
  size_t entries_per_pull_request = 10;

  /// Null if it has no such problem.
  const ContestProblem* find(std::string_view name) const;
  /// Its own problems or, if it has none, the usual tasks. Throws UsageError if it has some and
  /// the options would change their cases.
  Catalog catalog(const CaseOptions& options) const;
  /// With the contest's limits, and its device unless the options name one.
  RunOptions with_rules(RunOptions options) const;
};

/// An empty path gives a contest with no problems and no rules. Throws UsageError.
Contest load_contest(const std::string& path);

}  // namespace kjudge
