// The processes below a given one, read from /proc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace kjudge {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  bool zombie = false;
  int64_t resident_bytes = 0;
};

std::vector<pid_t> threads_of(pid_t process);

/// Parents come before their children.
std::vector<ProcessInfo> descendants(pid_t root);

}  // namespace kjudge
