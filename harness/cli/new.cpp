// kjudge new: a correct starter submission.
#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "run/selection.hpp"
#include "run/task_modules.hpp"
#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// The task's contract, in terms of kj_call.
std::string opening_comment(const Task& task, const std::string& device) {
  std::vector<std::string> lines{fmt::format("{}: {}", task.name, task.formula), task.tensors + ".",
                                 ""};
  const Signature signature =
      case_geometry(task, builtin_config(task, task.dtypes.front()).cases.front()).signature;
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    lines.push_back(
        fmt::format("inputs[{}] is {}, which is read-only", i, signature.inputs[i].name));
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    lines.push_back(fmt::format("outputs[{}] is {}, which starts as garbage: write every element",
                                i, signature.outputs[i].name));
  }
  for (size_t i = 0; i < task.parameters.size(); ++i) lines.push_back(describe_parameter(task, i));
  lines.emplace_back("");
  lines.push_back(fmt::format(
      "Tensors are contiguous and aligned to 256 bytes. They are float32, unless you judge with "
      "--dtype. Any size may be odd, 1 or 0. For "
      "scratch memory, define kj_workspace_bytes. {}",
      device == "cuda" ? "Launch on kj::stream(call); there is no need to synchronise."
                       : "OpenMP is on; finish all work before kj_solve returns."));
  std::string comment;
  for (const std::string& line : wrap(join(lines, "\n"), kPageWidth - 3)) {
    comment += line.empty() ? "//\n" : "// " + line + '\n';
  }
  return comment + "//\n";
}

fs::path find_starter(const Task& task, const std::string& device) {
  const std::string extension = device == "cuda" ? ".cu" : ".cpp";
  if (task.folder.empty()) return home_folder() / "starters" / (task.name + extension);
  for (const char* role : {"starter", "baseline"}) {
    if (const std::optional<fs::path> source = find_task_source(task, role, device)) return *source;
  }
  throw UsageError(fmt::format("{0} has no starter{1} or baseline{1}, so it takes no {1} files",
                               printable(task.folder.string()), extension));
}

}  // namespace

int new_command(const Options& options) {
  const Task& task = find_task(options.cases.tasks.at(0));
  const std::string& path = options.new_file;
  const std::optional<std::string> device = device_for_source(path);
  if (!device) {
    throw UsageError(fmt::format("{}: name a .cu file for a GPU, or a .cpp file for the cpu device",
                                 in_quotes(path)));
  }
  const std::string text =
      opening_comment(task, *device) + read_file(find_starter(task, *device), kMaxSourceBytes);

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
  const bool ours = task.folder.empty();
  page.command(fmt::format("Wrote {}. To judge it{}:", path, ours ? " beside ours" : ""), 0);
  page.command(fmt::format("{} run {} --submission {}{}", shell_quote(options.program),
                           shell_quote(task_argument(task)), shell_quote(path),
                           ours ? " --submission optimized" : ""),
               2);
  print(page);
  return kExitOk;
}

}  // namespace kjudge
