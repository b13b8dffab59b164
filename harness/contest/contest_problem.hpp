// Reads one problem of a contest file. All of it throws UsageError.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "contest/contest.hpp"

namespace kjudge {

/// Paths count from the folder of `file`, the contest file.
ContestProblem read_contest_problem(const nlohmann::json& object, const fs::path& file,
                                    const Catalog& built_in);

/// The list under `key`, or an empty one.
nlohmann::json read_list(const nlohmann::json& object, const char* key, size_t most);

}  // namespace kjudge
