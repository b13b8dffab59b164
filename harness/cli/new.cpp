// kjudge new: a correct starter submission.
#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "run/selection.hpp"
#include "run/starter.hpp"
#include "submission/submission.hpp"
#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

int new_command(const Options& options) {
  Catalog catalog;
  const ProblemPtr task = named_problems(options, catalog).at(0);
  const std::string& path = options.new_file;
  const std::optional<std::string> device = device_for_source(path);
  if (!device) {
    throw UsageError(fmt::format("{}: name a .cu file for a GPU, or a .cpp file for the cpu device",
                                 in_quotes(path)));
  }
  const std::string text = starter_source(*task, *device);
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) {
    throw UsageError(
        fmt::format("cannot write {}: {}", printable(path),
                    errno == EEXIST ? "it exists; choose another name" : std::strerror(errno)));
  }
  if (!write_all(file.get(), text)) {
    const std::string reason = std::strerror(errno);
    ::unlink(path.c_str());
    throw MachineError(fmt::format("cannot write {}: {}", printable(path), reason));
  }
  Page page = new_page();
  const bool ours = task->module("optimized", *device) != nullptr;
  page.command(fmt::format("Wrote {}. To judge it{}:", path, ours ? " beside ours" : ""), 0);
  page.command(fmt::format("{} run {} --submission {}{}", shell_quote(options.program),
                           shell_quote(task->arguments.at(0)), shell_quote(path),
                           ours ? " --submission optimized" : ""),
               2);
  print(page);
  return kExitOk;
}

}  // namespace kjudge
