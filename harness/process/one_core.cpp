#include "process/one_core.hpp"

namespace kjudge {

OneCore::OneCore(const std::vector<pid_t>& others) {
  const int core = ::sched_getcpu();
  if (others.empty() || core < 0) return;
  cpu_set_t one{};
  CPU_SET(static_cast<size_t>(core), &one);
  const auto move = [&](pid_t thread) {
    Moved was{thread, {}};
    if (::sched_getaffinity(thread, sizeof one, &was.cores) == 0 &&
        ::sched_setaffinity(thread, sizeof one, &one) == 0) {
      moved_.push_back(was);
    }
  };
  move(0);
  for (const pid_t other : others) move(other);
}

OneCore::~OneCore() {
  for (const Moved& one : moved_) ::sched_setaffinity(one.thread, sizeof one.cores, &one.cores);
}

}  // namespace kjudge
