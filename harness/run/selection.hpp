// From the options to the problems and the cases that they mean. All of it throws UsageError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/catalog.hpp"
#include "formats/formats.hpp"
#include "run/options.hpp"

namespace kjudge {

/// Cases of one problem.
struct Selection {
  ProblemPtr problem;
  Config config;
  std::string suite;  ///< "" before any was chosen; "custom" if cases were picked or changed
};

/// Nothing without --dtype, and each task then has its own default.
std::optional<kj_dtype> chosen_dtype(const CaseOptions& options);

ProblemQuery problem_query(const RunOptions& options, const fs::path& path);

/// Those that the task arguments and --reference name. Tasks from folders join the catalog.
std::vector<ProblemPtr> named_problems(const RunOptions& options, Catalog& catalog);

/// The cases of the given configs, and each named problem's own if it has none among them. With
/// neither, those of every task.
std::vector<Selection> load_cases(std::vector<ProblemPtr> named, const CaseOptions& options,
                                  const Catalog& catalog);

/// Problems with no chosen case are left out. An empty `default_suite` stands for every case.
std::vector<Selection> select_cases(const std::vector<Selection>& all, const CaseOptions& options,
                                    const std::string& default_suite);

/// A timed case, unless it is empty.
inline bool can_time(const Case& spec) { return spec.timed && element_count(spec.shape) > 0; }

}  // namespace kjudge
