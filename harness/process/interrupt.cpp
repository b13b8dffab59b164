#include "process/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <initializer_list>

namespace kjudge {
namespace {

std::atomic<int> received = 0;

void note(int signal) { received = signal; }

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup asks that a hang-up be ignored.
    if (std::signal(signal, note) == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);
  }
}

void check_interrupt() {
  if (received != 0) throw Interrupted();
}

void pass_on_interrupt() {
  if (received == 0) return;
  std::fflush(nullptr);
  std::signal(received, SIG_DFL);
  std::raise(received);
}

}  // namespace kjudge
