#include "submission/submission.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "submission/compiler_output.hpp"
#include "submission/solution_file.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using Kind = SubmissionSpec::Kind;

std::optional<SubmissionSpec> find_builtin(const std::string& argument) {
  const std::string folded = fold_name(argument);
  if (folded == "optimized" || folded == "optimised")
    return SubmissionSpec{Kind::kOurs, "optimized", "optimized"};
  if (folded == "baseline") return SubmissionSpec{Kind::kOurs, folded, folded};
  if (folded == "torch:eager" || folded == "torch:compile" || folded == "torch:zeros")
    return SubmissionSpec{Kind::kPeer, folded, folded};
  return std::nullopt;
}

SubmissionSpec find_submission(const std::string& argument) {
  if (const std::optional<SubmissionSpec> builtin = find_builtin(argument)) return *builtin;
  const std::optional<std::string> device = device_for_source(argument);
  if (!names_submission(argument)) {
    if (has_extension(argument, ".json")) {
      read_file(argument, kMaxSourceBytes);
      throw UsageError(
          fmt::format("--submission {}: a solution has spec.entry_point, and this file has none",
                      in_quotes(argument)));
    }
    throw UsageError(
        fmt::format("--submission {}: give a .cu, .cpp or .py file, or one of optimized, baseline, "
                    "torch:eager and torch:compile",
                    in_quotes(argument)));
  }
  if (device) {
    check_native_path(argument, "--submission " + in_quotes(argument));
  } else {
    check_python_path(argument);
  }
  std::error_code ignored;
  if (fs::is_other(argument, ignored)) {
    throw UsageError(fmt::format("--submission {}: this is not a plain file", in_quotes(argument)));
  }
  read_file(argument, kMaxSourceBytes);
  return {device ? Kind::kNative : Kind::kPython, argument, fs::path(argument).filename(),
          device.value_or("")};
}

}  // namespace

std::optional<std::string> device_for_source(const fs::path& path) {
  const std::string extension = fold_name(path.extension().string());
  if (extension == ".cu") return "cuda";
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") return "cpu";
  return std::nullopt;
}

void check_native_path(const fs::path& path, std::string_view shown) {
  if (path.native().find_first_of("\"\n\r") == std::string::npos) return;
  throw UsageError(fmt::format(
      "{}: compilers cannot take a path with a double quote or a line break in it", shown));
}

void check_python_path(const fs::path& path) {
  if (const std::string whole = fs::absolute(path); !is_utf8(whole)) {
    throw UsageError(
        fmt::format("{}: a Python file's path must be UTF-8; rename it", printable(whole)));
  }
}

bool names_submission(const std::string& argument) {
  return find_builtin(argument) || device_for_source(argument) || is_python_file(argument) ||
         is_solution_file(argument);
}

std::vector<SubmissionSpec> find_submissions(const std::vector<std::string>& arguments,
                                             bool may_repeat) {
  std::vector<SubmissionSpec> found;
  for (const std::string& argument : arguments) {
    const SubmissionSpec next = find_submission(argument);
    for (const SubmissionSpec& earlier : found) {
      if (!may_repeat && fs::path(earlier.argument).lexically_normal() ==
                             fs::path(next.argument).lexically_normal()) {
        throw UsageError(fmt::format("--submission {} is given twice", in_quotes(argument)));
      }
    }
    found.push_back(next);
  }
  // Files of one name are told apart by their paths.
  const std::vector<SubmissionSpec> short_named = found;
  for (SubmissionSpec& one : found) {
    if (std::ranges::count(short_named, one.name, &SubmissionSpec::name) > 1)
      one.name = one.argument;
  }
  return found;
}

Built prebuilt_module(const fs::path& library, const std::string& role,
                      const Environment& machine) {
  Built built;
  built.module = library;
  // cmake/compile_module.sh leaves this beside the module: four lines, then what ptxas said.
  const std::string log =
      try_read_file(fs::path(built.module).replace_extension(".log")).value_or("");
  const std::vector<std::string> lines = split(log, '\n');
  if (!fs::exists(built.module) || lines.size() < 4) {
    throw MachineError(fmt::format("{} or its log is missing; build again", built.module.string()));
  }
  built.record = {.name = role,
                  .author = role,
                  .source = lines[0],
                  .source_sha256 = lines[1],
                  .compiler = lines[2],
                  .flags = split_words(lines[3]),
                  .kernels = kernel_resources(log, machine.architecture)};
  return built;
}

}  // namespace kjudge
