// kjudge new: a starter submission.
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>

#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "run/reference_options.hpp"
#include "run/starter.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Which device runs the reference makes no difference to a starter.
class OnlyProgress final : public ConsoleEvents {
  void notice(std::string_view /*message*/) override {}
};

std::string language_of(const std::string& path, bool triton) {
  if (is_python_file(path)) return triton ? "triton" : "python";
  const std::optional<std::string> device = device_for_source(path);
  if (!device) {
    throw UsageError(
        fmt::format("{}: name a .cu file for a GPU, a .cpp file for the cpu device, or a .py file",
                    in_quotes(path)));
  }
  if (triton) throw UsageError("--triton writes a .py file");
  return *device == "cuda" ? "cuda" : "cpp";
}

[[noreturn]] void refuse_path(const std::string& path, int error) {
  throw UsageError(
      fmt::format("cannot write {}: {}", printable(path),
                  error == EEXIST ? "it exists; choose another name" : std::strerror(error)));
}

void write_new_file(const std::string& path, const std::string& text) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) refuse_path(path, errno);
  if (write_all(file.get(), text)) return;
  const std::string reason = std::strerror(errno);
  ::unlink(path.c_str());
  throw MachineError(fmt::format("cannot write {}: {}", printable(path), reason));
}

std::string judging_command(const RunOptions& options, const ProblemSpec& problem,
                            const std::string& path) {
  std::vector<std::string> words{options.program, "run"};
  std::ranges::copy(problem.arguments, std::back_inserter(words));
  std::ranges::copy(reference_option_words(options), std::back_inserter(words));
  if (!options.cases.dtype.empty()) words.insert(words.end(), {"--dtype", options.cases.dtype});
  if (!options.python.empty()) words.insert(words.end(), {"--python", options.python});
  for (const std::string& variable : options.variables)
    words.insert(words.end(), {"--env", variable});
  words.insert(words.end(), {"--submission", path});
  for (std::string& word : words) word = shell_quote(word);
  return join(words, " ");
}

}  // namespace

int new_command(const Options& options) {
  const std::vector<std::string>& operands = options.operands;
  if (operands.empty() || operands.size() > 2 || (operands.size() < 2 && options.reference.empty()))
    throw UsageError("write `kjudge new TASK FILE`, or `kjudge new --reference MODEL.py FILE`");
  RunOptions named = options;
  named.cases.tasks = {operands.begin(), operands.end() - 1};
  const std::string& path = operands.back();
  named.submissions = {path};  // so that a folder need not hold an entry yet
  Catalog catalog;
  const ProblemPtr problem = named_problems(named, catalog).at(0);
  const std::string language = language_of(path, options.triton);
  // Before the reference runs, which takes seconds.
  if (std::error_code ignored; fs::exists(path, ignored)) refuse_path(path, EEXIST);
  OnlyProgress events;
  write_new_file(path, make_starter(problem, language, named, events));

  Page page = new_page();
  const bool ours = problem->module("optimized", language == "cpp" ? "cpu" : "cuda") != nullptr;
  page.command(fmt::format("Wrote {}. To judge it{}:", path, ours ? " beside ours" : ""), 0);
  page.command(judging_command(named, *problem, path) + (ours ? " --submission optimized" : ""), 2);
  print(page);
  return kExitOk;
}

}  // namespace kjudge
