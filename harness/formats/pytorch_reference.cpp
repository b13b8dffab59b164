#include "formats/pytorch_reference.hpp"

#include <fmt/core.h>

#include "formats/imported_files.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
ProblemSpec read_pytorch_reference(const fs::path& file, const ProblemQuery& query,
                                   const std::string& usual_mode) {
  if (!is_python_file(file))
    throw UsageError(fmt::format("--reference {}: give a .py file", in_quotes(file.string())));
  check_python_path(file);
  if (query.declared_only && query.non_finite)
    throw UsageError("--declared-only leaves out the case that --non-finite adds; give one");
  const std::vector<std::string> modes{"train", "eval"};
  const std::string mode =
      query.mode.empty() ? usual_mode : modes[find_name("mode", query.mode, modes)];
  const PythonFile source{fs::absolute(file).lexically_normal(), read_file(file, kMaxSourceBytes)};
  const ImportedFiles imported = imported_files(source);

  ProblemSpec problem{
      .name = file.stem(),
      .model = ModelSpec{.file = source,
                         .mode = mode,
                         .files = imported.paths,
                         .platform = "kernelbench",
                         .is_adjustable = true,
                         .takes_model_new = true},
      .imports_sha256 = imported.sha256,
      .config = {.name = file,
                 .sha256 = sha256(source.source),
                 .cases = reference_cases({Workload()}, query.non_finite)},
      .suite = query.declared_only ? "contest" : "",
      .arguments = {"--reference", file.native().starts_with('-') ? "." / file : file, "--mode",
                    mode}};
  if (query.non_finite) problem.arguments.emplace_back("--non-finite");
  return problem;
}

ProblemFormat pytorch_reference_format() {
  return {[](const ProblemQuery& query) { return query.path.empty() && !query.reference.empty(); },
          [](const ProblemQuery& query) {
            // KernelBench's evaluator never calls eval().
            return read_pytorch_reference(query.reference, query, "train");
          }};
}

}  // namespace kjudge
