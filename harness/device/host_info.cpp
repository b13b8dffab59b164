#include "device/host_info.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>

#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// What follows `key` in a file of "key : value" or "key value" lines.
std::string field(const fs::path& file, std::string_view key) {
  for (const std::string& line : split(try_read_file(file).value_or(""), '\n')) {
    if (!line.starts_with(key)) continue;
    std::string_view value = trim(std::string_view(line).substr(key.size()));
    if (value.starts_with(':')) value.remove_prefix(1);
    return std::string(trim(value));
  }
  return "";
}

int64_t number(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

}  // namespace

Environment host_environment() {
  utsname names{};
  ::uname(&names);
  Environment environment;
  environment.device = "cpu";
  environment.architecture = names.machine;
  environment.host_cpu = field("/proc/cpuinfo", "model name");
  if (environment.host_cpu.empty()) environment.host_cpu = environment.architecture + " CPU";
  environment.device_name = environment.host_cpu;
  environment.processors = usable_cores();
  environment.memory_bytes = number(field("/proc/meminfo", "MemTotal")) * 1024;
  environment.system = std::string(names.sysname) + " " + names.release;
  return environment;
}

size_t host_free_bytes() {
  int64_t bytes = number(field("/proc/meminfo", "MemAvailable")) * 1024;
  // Containers and Slurm jobs are limited by a cgroup, their own or one above it.
  for (fs::path group = field("/proc/self/cgroup", "0::");; group = group.parent_path()) {
    const fs::path folder = "/sys/fs/cgroup" / group.relative_path();
    if (const int64_t limit = number(field(folder / "memory.max", "")); limit > 0) {
      bytes = std::min(bytes, limit - number(field(folder / "memory.stat", "anon ")));
    }
    if (!group.has_relative_path()) break;
  }
  return static_cast<size_t>(std::max<int64_t>(bytes, 0));
}

int usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace kjudge
