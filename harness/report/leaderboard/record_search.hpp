// Finds and reads the records that a leaderboard ranks.
#pragma once

#include <string>
#include <vector>

#include "report/leaderboard/ranked_result.hpp"

namespace kjudge {

/// A file or folder that could not be read.
struct DamagedFile {
  std::string path;
  std::string name;  ///< the path below the searched folder, which a published report may show
  std::string cause;
};

struct FoundResults {
  std::vector<RankedResult> results;
  std::vector<DamagedFile> damaged;
};

/// The files that read_records would read in a folder. Throws UsageError if it cannot be searched.
std::vector<std::string> record_files(const std::string& folder);

/// Reads each file in `paths`, and the .json files at any depth in each folder, on up to `cores`
/// threads. The search passes over hidden files and kjudge's own reports.
FoundResults read_records(const std::vector<std::string>& paths, int cores);

}  // namespace kjudge
