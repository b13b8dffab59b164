// From a path to a problem, whatever its format. All of it throws UsageError.
//
// To add a format, write a file here that defines `ProblemFormat NAME_format()`, and add its line
// to formats.inc.
#pragma once

#include <optional>
#include <string>

#include "problem/problem_spec.hpp"
#include "support/files.hpp"

namespace kjudge {

/// What a command says of a problem.
struct ProblemQuery {
  fs::path path;  ///< empty if --reference alone names the problem
  std::string reference;
  std::string mode;
  bool declared_only = false;
  bool non_finite = false;
  bool wants_entry = false;  ///< no submission was named, so one that comes with the problem counts
};

struct ProblemFormat {
  bool (*recognises)(const ProblemQuery& query);
  ProblemSpec (*read)(const ProblemQuery& query);
};

/// Whether a format other than the last, which takes any folder, recognises it.
bool is_known_by_its_files(const fs::path& path);

/// Nothing if no format recognises it.
std::optional<ProblemSpec> read_problem(const ProblemQuery& query);

}  // namespace kjudge
