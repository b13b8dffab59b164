#include "process/process_tree.hpp"

#include <algorithm>

#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

fs::path folder_of(pid_t pid) { return fs::path("/proc") / std::to_string(pid); }

pid_t to_pid(const std::string& text) {
  return static_cast<pid_t>(std::strtol(text.c_str(), nullptr, 10));
}

/// The numbered entries of a folder under /proc, which may vanish while it is read.
std::vector<pid_t> numbered_entries(const fs::path& folder) {
  std::vector<pid_t> numbers;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (const pid_t number = to_pid(at->path().filename()); number > 0) numbers.push_back(number);
  }
  return numbers;
}

/// Without the pages of mapped files, of which PyTorch's libraries alone have gigabytes.
int64_t resident_bytes(pid_t pid) {
  const std::string status = try_read_file(folder_of(pid) / "status").value_or("");
  const auto kib = [&](std::string_view key) -> int64_t {
    const size_t at = status.find(key);
    return at == std::string::npos ? 0
                                   : std::strtoll(status.c_str() + at + key.size(), nullptr, 10);
  };
  return (kib("\nVmRSS:") - kib("\nRssFile:")) * 1024;
}

void add_process(pid_t pid, std::vector<ProcessInfo>& found) {
  // Counted from the state, which follows the name. The name may hold spaces and brackets.
  constexpr size_t kParentField = 1;
  constexpr size_t kThreadsField = 17;

  const std::string stat = try_read_file(folder_of(pid) / "stat").value_or("");
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return;
  const std::vector<std::string> fields = split(stat.substr(close + 2), ' ');
  if (fields.size() <= kThreadsField) return;
  // A process whose main thread has ended shows as a zombie, though its other threads run on.
  const bool zombie = fields[0] == "Z" && to_pid(fields[kThreadsField]) <= 1;

  found.push_back({pid, to_pid(fields[kParentField]), stat.substr(open + 1, close - open - 1),
                   zombie, resident_bytes(pid)});
}

void add_listed_children(pid_t parent, std::vector<ProcessInfo>& found) {
  for (const pid_t thread : threads_of(parent)) {
    const auto listed =
        try_read_file(folder_of(parent) / "task" / std::to_string(thread) / "children");
    for (const std::string& child : split(listed.value_or(""), ' '))
      add_process(to_pid(child), found);
  }
}

}  // namespace

std::vector<pid_t> threads_of(pid_t process) {
  return numbered_entries(folder_of(process) / "task");
}

std::vector<ProcessInfo> descendants(pid_t root) {
  // Where the kernel does not list children, every process on the machine must be read.
  static const bool kListsChildren = try_read_file("/proc/thread-self/children").has_value();
  std::vector<ProcessInfo> all;
  if (!kListsChildren) {
    for (const pid_t pid : numbered_entries("/proc")) add_process(pid, all);
  }
  std::vector<ProcessInfo> found;
  for (size_t next = 0; next <= found.size(); ++next) {
    const pid_t parent = next == 0 ? root : found[next - 1].pid;
    if (kListsChildren) add_listed_children(parent, found);
    std::ranges::copy_if(all, std::back_inserter(found),
                         [&](const ProcessInfo& process) { return process.parent == parent; });
  }
  return found;
}

}  // namespace kjudge
