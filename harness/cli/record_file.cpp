#include "cli/record_file.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "cli/console.hpp"
#include "record/record_json.hpp"
#include "submission/submission_files.hpp"
#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

}  // namespace

void check_record_path(const std::string& path, const Request& request) {
  if (path.empty()) return;
  if (is_standard_output(path)) return send_pages_to_standard_error();
  std::vector<std::string> inputs = request.options.cases.configs;
  for (const SubmissionSpec& submission : request.submissions)
    inputs.push_back(submission.argument);
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (!fs::equivalent(path, input, ignored)) continue;
    throw UsageError(
        fmt::format("--json {} would overwrite an input of this run", printable(path)));
  }
  if (device_for_source(path) || is_python_file(path)) {
    throw UsageError(
        fmt::format("--json {} names a source file; the record is JSON", printable(path)));
  }
  check_writable(path);
}

void save_record(const Record& record, const std::string& path) {
  if (path.empty()) return;
  const std::string text = format_record(record);
  try {
    if (!is_standard_output(path)) return write_file_atomically(path, text);
    if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) {
      throw MachineError("cannot write the record to standard output");
    }
  } catch (const MachineError& error) {
    const fs::path refuge =
        fs::temp_directory_path() / fmt::format("kjudge-{}.json", record.run_id);
    write_file_atomically(refuge, text);
    throw MachineError(fmt::format("{}; the record is in {}", error.what(), refuge.string()));
  }
}

}  // namespace kjudge
