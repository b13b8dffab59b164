#include "formats/pointer_problem.hpp"

#include <fmt/core.h>

#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {

bool holds_problem_of(const PointerPlatform& platform, const ProblemQuery& query) {
  std::error_code ignored;
  return !query.path.empty() && query.reference.empty() &&
         fs::is_regular_file(query.path / platform.file, ignored);
}

ProblemSpec read_pointer_problem(const PointerPlatform& platform, const ProblemQuery& query) {
  const fs::path file = query.path / platform.file;
  if (!query.mode.empty())
    throw UsageError(
        fmt::format("{} has no model, so --mode does not apply", printable(file.string())));
  if (query.declared_only && query.non_finite)
    throw UsageError("--declared-only leaves out the case that --non-finite adds; give one");
  const PythonFile source{fs::absolute(file).lexically_normal(), read_file(file, kMaxSourceBytes)};
  check_python_path(source.path);
  ProblemSpec problem{.name = folder_name(query.path),
                      .model = ModelSpec{.file = source,
                                         .mode = "eval",
                                         .format = platform.name,
                                         .platform = platform.name,
                                         .entry_point = platform.entry_point},
                      .config = {.name = file, .sha256 = sha256(source.source)},
                      .arguments = {"." / query.path / ""}};
  if (query.non_finite) problem.arguments.emplace_back("--non-finite");
  return problem;
}

}  // namespace kjudge
