// kjudge-keeper PROGRAM [ARGUMENT...] runs one program, and leaves no process of it behind.
//
// Orphans come to the keeper, however they detach. It watches a lifeline to kjudge, so the cleaning
// up happens even if kjudge is killed outright. With --adopt PID, the program is a child that the
// process had before it became the keeper.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "process/keeper.hpp"
#include "process/namespaces.hpp"
#include "process/process_tree.hpp"
#include "support/descriptor.hpp"

namespace kjudge {
namespace {

constexpr int kCannotRun = 127;

[[noreturn]] void become(char** command) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::setpgid(0, 0);  // so that kill(0, ...) in the program spares the keeper
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execv(command[0], command);
  std::perror(command[0]);
  ::_exit(kCannotRun);
}

void report(int number) {
  write_all(kLifelineDescriptor, {reinterpret_cast<const char*>(&number), sizeof number});
}

/// A thread inside the GPU's driver stops only when it comes out.
void await_stop(pid_t program) {
  constexpr int kMostLooks = 2000;
  constexpr useconds_t kPauseUs = 500;
  for (int looks = 0; looks < kMostLooks; ++looks, ::usleep(kPauseUs)) {
    siginfo_t change{};
    const int flags = WSTOPPED | WEXITED | WNOHANG | WNOWAIT;
    if (::waitid(P_PID, static_cast<id_t>(program), &change, flags) != 0 || change.si_pid != 0)
      return;
  }
}

/// Pauses or resumes the program, as kjudge asks. False if kjudge has closed the lifeline instead.
bool serve_request(pid_t program) {
  char request = 0;
  if (::read(kLifelineDescriptor, &request, 1) != 1) return false;
  const int signal = request == kResumeRequest ? SIGCONT : SIGSTOP;
  ::kill(-program, signal);
  ::kill(program, signal);  // which may have left its group, or not yet have made it
  static bool all_stopped = false;
  if (std::exchange(all_stopped, request == kStopRequest) || all_stopped) {
    for (const ProcessInfo& process : descendants(::getpid())) ::kill(process.pid, signal);
  }
  if (request == kStopRequest) await_stop(program);
  report(kSignalSent);
  return true;
}

/// The program's wait status, or that of a kill if the keeper is told to stop first.
int watch(pid_t program, int signals) {
  std::array<pollfd, 2> watched{{{kLifelineDescriptor, POLLIN, 0}, {signals, POLLIN, 0}}};
  while (true) {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == program) return status;
    }
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    if (watched[0].revents != 0 && !serve_request(program)) return SIGKILL;
    if (watched[1].revents == 0) continue;
    signalfd_siginfo signal{};
    if (::read(signals, &signal, sizeof signal) < 0 || signal.ssi_signo != SIGCHLD) return SIGKILL;
  }
}

/// Kills every process below the keeper, and repeats for any that was forked in the meantime.
void end_descendants() {
  constexpr useconds_t kPauseUs = 2000;
  while (true) {
    pid_t ended = 0;
    while ((ended = ::waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    if (ended < 0) return;
    for (const ProcessInfo& process : descendants(::getpid())) ::kill(process.pid, SIGKILL);
    ::usleep(kPauseUs);
  }
}

}  // namespace
}  // namespace kjudge

int main(int argc, char** argv) {
  using namespace kjudge;
  if (argc < 2 || ::fcntl(kLifelineDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("kjudge-keeper is started by kjudge\n", stderr);
    return 2;
  }
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const bool adopts = argc == 3 && argv[1] == std::string_view("--adopt");
  if (::getpid() == 1) limit_threads();
  if (::getpid() == 1 || adopts)
    ::prctl(PR_SET_DUMPABLE, 0);  // so that the program cannot trace it
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE}) sigaddset(&handled, signal);
  ::sigprocmask(SIG_BLOCK, &handled, nullptr);
  const Descriptor signals(::signalfd(-1, &handled, SFD_CLOEXEC));
  pid_t program = -1;
  if (signals) program = adopts ? static_cast<pid_t>(std::strtol(argv[2], nullptr, 10)) : ::fork();
  if (program < 0) {
    std::perror("kjudge-keeper");
    return kCannotRun;
  }
  if (program == 0) become(argv + 1);
  const int status = watch(program, signals.get());
  end_descendants();
  report(status);
  return 0;
}
