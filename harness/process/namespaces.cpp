#include "process/namespaces.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <cstring>
#include <vector>

#include "support/descriptor.hpp"
#include "support/errors.hpp"

namespace kjudge {
namespace {

void require(bool done, const char* step) {
  if (!done) throw MachineError(fmt::format("cannot {}: {}", step, std::strerror(errno)));
}

Descriptor open_namespace(const std::string& process, const char* kind) {
  Descriptor file(
      ::open(fmt::format("/proc/{}/ns/{}", process, kind).c_str(), O_RDONLY | O_CLOEXEC));
  require(static_cast<bool>(file), "open a namespace");
  return file;
}

bool same(const Descriptor& a, const Descriptor& b) {
  struct stat first {};
  struct stat second {};
  require(::fstat(a.get(), &first) == 0 && ::fstat(b.get(), &second) == 0, "read a namespace");
  return first.st_ino == second.st_ino;
}

void drop_privileges() {
  for (int capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability)
    require(::prctl(PR_CAPBSET_DROP, capability) == 0, "drop a capability");
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> none{};
  require(::syscall(SYS_capset, &header, none.data()) == 0, "drop the capabilities");
  require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "forgo new privileges");
}

}  // namespace

void enter_sandbox_of(pid_t host) {
  // All are opened first, since /proc changes with the mounts.
  const std::string process = std::to_string(host);
  const Descriptor users = open_namespace(process, "user");
  std::vector<Descriptor> others;
  others.push_back(open_namespace(process, "mnt"));
  for (const char* kind : {"pid", "net", "ipc", "uts"})
    others.push_back(open_namespace(process, kind));
  Descriptor groups = open_namespace(process, "cgroup");
  if (!same(groups, open_namespace("self", "cgroup"))) others.push_back(std::move(groups));

  // For an ordinary user, bubblewrap nests two user namespaces. The outer one owns the rest.
  const Descriptor owner(::ioctl(others.front().get(), NS_GET_USERNS));
  require(owner && ::setns(owner.get(), CLONE_NEWUSER) == 0, "enter the user namespace");
  for (const Descriptor& other : others) require(::setns(other.get(), 0) == 0, "enter a namespace");
  require(same(owner, users) || ::setns(users.get(), CLONE_NEWUSER) == 0,
          "enter the inner user namespace");
  drop_privileges();
  limit_threads();
}

void limit_threads() {
  constexpr rlim_t kMostThreads = 4096;
  const rlimit threads{kMostThreads, kMostThreads};
  ::setrlimit(RLIMIT_NPROC, &threads);
}

}  // namespace kjudge
