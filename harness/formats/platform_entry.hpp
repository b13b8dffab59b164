// Which of a platform's problems a file in a batch solves.
#pragma once

#include <optional>
#include <string>

#include "formats/catalog.hpp"
#include "support/files.hpp"

namespace kjudge {

struct PlatformEntry {
  ProblemPtr problem;
  std::string why_none;
};

/// Whether its entries have a platform's own form, and neither kj_solve nor ModelNew.
bool is_of_a_platform(const ProblemSpec& problem);

/// By a solution's "definition", a "#!POPCORN leaderboard NAME" line, or the file's whole name. A
/// part of a name is not enough: diagonal_matmul.cu would be blamed for failing matmul. Nothing if
/// the file is no platform's entry, or the catalog has no platform's problem.
std::optional<PlatformEntry> as_platform_entry(const fs::path& file, const Catalog& catalog);

}  // namespace kjudge
