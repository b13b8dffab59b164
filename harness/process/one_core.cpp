#include "process/one_core.hpp"

#include <sys/file.h>

#include "process/lock_file.hpp"
#include "process/process_tree.hpp"

namespace kjudge {

OneCore::OneCore(const std::vector<pid_t>& others) {
  const int core = ::sched_getcpu();
  if (others.empty() || core < 0) return;
  claim_ = open_lock_file(lock_path("core" + std::to_string(core)));
  if (::flock(claim_.get(), LOCK_EX | LOCK_NB) != 0) return;  // another GPU's timing has it
  CPU_SET(static_cast<size_t>(core), &one_);
  const auto move = [&](pid_t process) {
    Moved was{process, {}};
    if (::sched_getaffinity(process, sizeof one_, &was.cores) == 0 &&
        ::sched_setaffinity(process, sizeof one_, &one_) == 0) {
      moved_.push_back(was);
    }
  };
  move(0);
  for (const pid_t other : others) move(other);
}

/// Threads that were started meanwhile have inherited the one core.
OneCore::~OneCore() {
  for (const auto& [process, cores] : moved_) {
    for (const pid_t thread : process == 0 ? std::vector{0} : threads_of(process)) {
      cpu_set_t now{};
      if (::sched_getaffinity(thread, sizeof now, &now) == 0 && CPU_EQUAL(&now, &one_))
        ::sched_setaffinity(thread, sizeof cores, &cores);
    }
  }
}

}  // namespace kjudge
