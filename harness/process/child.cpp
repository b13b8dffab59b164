#include "process/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <tuple>

#include "process/fork_server.hpp"
#include "process/interrupt.hpp"
#include "process/keeper.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/socket.hpp"

namespace kjudge {
namespace {

/// How often memory is checked. A program touches about 100 MiB of new memory in this time.
constexpr int kPollMs = 40;
/// A turn of the loop in wait that takes longer than this was stopped for the rest of its time.
/// Only the clock shows that: a frozen control group or a paused virtual machine sends no signal.
constexpr double kLongestTurnS = 0.25;
constexpr size_t kHeadBytes = size_t{1} << 20;
constexpr size_t kTailBytes = 4096;
constexpr size_t kMaxLineBytes = size_t{16} << 20;

[[noreturn]] void cannot_start(int error) {
  throw MachineError(fmt::format("cannot start a process: {}", std::strerror(error)));
}

/// Our end and the child's end of a socket or pipe. The child's end is numbered above the numbers
/// that it will be moved to, so that moving one descriptor cannot close another.
std::pair<Descriptor, Descriptor> connect(bool socket) {
  std::array<int, 2> ends{};
  if ((socket ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
              : ::pipe2(ends.data(), O_CLOEXEC)) != 0) {
    cannot_start(errno);
  }
  Descriptor near(ends[0]);
  const Descriptor low(ends[1]);
  Descriptor far(::fcntl(low.get(), F_DUPFD_CLOEXEC, kChannelDescriptor + 1));
  if (!far || ::fcntl(near.get(), F_SETFL, O_NONBLOCK) != 0) cannot_start(errno);
  return {std::move(near), std::move(far)};
}

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

pid_t spawn_keeper(const Launch& launch, const KeeperEnds& ends) {
  std::vector<std::string> command = launch.command;
  command.insert(command.begin(), home_folder() / "kjudge-keeper");
  // The keeper goes inside, where it sees how the program ended, and the program cannot kill it.
  if (launch.sandbox) {
    const std::vector<std::string> outside = Sandbox(*launch.sandbox).command(launch.folder);
    command.insert(command.begin(), outside.begin(), outside.end());
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends.prints.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends.prints.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends.lifeline.get(), kLifelineDescriptor);
  posix_spawn_file_actions_adddup2(&actions, ends.channel.get(), kChannelDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, kChannelDescriptor + 1);
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());

  // In a session of its own it has no terminal to write to, and Ctrl-C reaches only us.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = -1;
  const int error =
      ::posix_spawn(&pid, command[0].c_str(), &actions, &attributes, as_pointers(command).data(),
                    as_pointers(launch.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(error);
  return pid;
}

/// What can be read without waiting, up to about `limit`. Closes the descriptor at its end.
std::string read_ready(Descriptor& from, size_t limit) {
  std::string text;
  std::array<char, 65536> block;
  while (from && text.size() < limit) {
    const ssize_t count = ::read(from.get(), block.data(), block.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (count <= 0) from.close();
    if (count > 0) text.append(block.data(), static_cast<size_t>(count));
  }
  return text;
}

}  // namespace

std::vector<std::string> inherit(std::initializer_list<const char*> names) {
  std::vector<std::string> variables;
  for (const char* name : names) {
    if (const char* value = std::getenv(name))
      variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

void Launch::set(std::string_view name, const std::string& value) {
  const std::string opening = fmt::format("{}=", name);
  std::erase_if(environment, [&](const std::string& old) { return old.starts_with(opening); });
  environment.push_back(opening + value);
}

void Launch::set_all(const std::vector<std::string>& variables) {
  for (const std::string& variable : variables) {
    const size_t equals = variable.find('=');
    set(variable.substr(0, equals), variable.substr(equals + 1));
  }
}

Child::Child(const Launch& launch) {
  if (!try_fork(launch)) keeper_ = spawn_keeper(launch, connect_ends());
}

KeeperEnds Child::connect_ends() {
  KeeperEnds ends;
  std::tie(lifeline_, ends.lifeline) = connect(/*socket=*/true);
  std::tie(channel_, ends.channel) = connect(/*socket=*/true);
  std::tie(prints_, ends.prints) = connect(/*socket=*/false);
  return ends;
}

bool Child::try_fork(const Launch& launch) {
  if (!launch.fork_server || !launch.fork_server->serves(launch)) return false;
  std::unique_ptr<Child> host;
  pid_t host_pid = 0;
  if (launch.sandbox) {
    const std::string stay = fmt::format("echo >&{0}; read line <&{0}", kChannelDescriptor);
    host = std::make_unique<Child>(Launch{
        {"/bin/sh", "-c", stay}, inherit({"LD_LIBRARY_PATH"}), launch.folder, launch.sandbox});
    if (host->wait({}) != Event::kLine) return false;
    const std::vector<ProcessInfo> inside = host->processes();
    if (inside.empty()) return false;
    host_pid = inside.back().pid;
  }
  const std::optional<pid_t> keeper = launch.fork_server->fork(launch, connect_ends(), host_pid);
  if (!keeper) return false;
  keeper_ = *keeper;
  forked_by_ = launch.fork_server;
  sandbox_host_ = std::move(host);
  ask_keeper(kResumeRequest);  // once it answers, it has the program in its care
  return true;
}

/// It closes the lifeline by ending, after all that it keeps.
void Child::await_forked_keeper() {
  sandbox_host_.reset();
  ::shutdown(lifeline_.get(), SHUT_WR);
  while (lifeline_) {
    pollfd end{lifeline_.get(), POLLIN, 0};
    if (::poll(&end, 1, kPollMs) == 0) ::kill(keeper_, SIGCONT);
    read_ready(lifeline_, kTailBytes);
  }
}

Child::~Child() {
  if (forked_by_) {
    await_forked_keeper();
    return;
  }
  lifeline_.close();
  while (true) {
    int status = 0;
    if (::waitpid(keeper_, &status, WUNTRACED) < 0) {
      if (errno == EINTR) continue;
      return;
    }
    if (!WIFSTOPPED(status)) return;
    // SIGCONT goes only to a keeper that has stopped. Sent regardless, it would cancel the stop
    // that a tracer such as LeakSanitizer waits for.
    ::kill(keeper_, SIGCONT);
  }
}

void Child::send_line(const std::string& line) {
  unsent_.push_back({line + '\n', Descriptor()});
  write_channel();
}

void Child::send_line(const std::string& line, int descriptor) {
  Descriptor copy(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw MachineError(fmt::format("cannot pass on a file: {}", std::strerror(errno)));
  unsent_.push_back({line + '\n', std::move(copy)});
  write_channel();
}

void Child::close_channel() {
  closing_ = true;
  write_channel();
}

void Child::write_channel() {
  while (!unsent_.empty()) {
    Unsent& line = unsent_.front();
    const std::string_view rest = std::string_view(line.bytes).substr(line.sent);
    const ssize_t count = line.attached
                              ? send_with_descriptor(channel_.get(), rest, line.attached.get())
                              : ::send(channel_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count < 0 && channel_ && errno != EPIPE && errno != ECONNRESET)
      throw MachineError(fmt::format("cannot write to a process: {}", std::strerror(errno)));
    line.attached.close();
    // A line to a program that has gone is dropped, and wait reports the exit.
    line.sent = count < 0 ? line.bytes.size() : line.sent + static_cast<size_t>(count);
    if (line.sent == line.bytes.size()) unsent_.pop_front();
  }
  if (std::exchange(closing_, false)) ::shutdown(channel_.get(), SHUT_WR);
}

// The keeper sends the signals. It knows the program's number inside a sandbox, and as its parent
// it knows that the number has not passed to another process.
void Child::ask_keeper(char request) {
  awaits_keeper_ = ::send(lifeline_.get(), &request, 1, MSG_NOSIGNAL) == 1;
  constexpr double kPatienceS = 10;
  for (double waited_s = 0; awaits_keeper_ && !status_;) {
    pollfd answer{lifeline_.get(), POLLIN, 0};
    if (::poll(&answer, 1, kPollMs) == 0) {  // the program may have stopped its keeper
      waited_s += kPollMs / 1e3;
      ::kill(keeper_, waited_s > kPatienceS ? SIGKILL : SIGCONT);
    }
    read_status();
    check_interrupt();
  }
}

void Child::pause() {
  if (!std::exchange(paused_, true)) ask_keeper(kPauseRequest);
}

void Child::stop() {
  paused_ = true;
  ask_keeper(kStopRequest);
}

void Child::resume() {
  if (std::exchange(paused_, false)) ask_keeper(kResumeRequest);
}

void Child::read_output() {
  const std::string text = read_ready(prints_, kHeadBytes);
  output_.bytes += static_cast<int64_t>(text.size());
  output_.head.append(text, 0, kHeadBytes - output_.head.size());
  output_.tail += text;
  if (output_.tail.size() > kTailBytes) output_.tail.erase(0, output_.tail.size() - kTailBytes);
}

void Child::read_channel() { received_ += read_ready(channel_, kMaxLineBytes); }

void Child::read_status() {
  const std::string bytes = read_ready(lifeline_, sizeof(int));
  for (size_t at = 0; at + sizeof(int) <= bytes.size(); at += sizeof(int)) {
    int number = 0;
    std::memcpy(&number, bytes.data() + at, sizeof number);
    awaits_keeper_ = false;
    if (number != kSignalSent && !status_) status_ = number;
  }
  // If the keeper itself was killed, the program went with it.
  if (!status_ && !lifeline_) status_ = SIGKILL;
}

Child::Event Child::wait(const Limits& limits) {
  const double stopped_before_s = stopped_s_;
  double elapsed_s = limits.clock.seconds();
  resume();
  while (true) {
    write_channel();
    // In this order, whatever was printed before a line or an exit has been read with it.
    read_status();
    read_channel();
    read_output();
    const double last_turn_s = std::exchange(elapsed_s, limits.clock.seconds());
    stopped_s_ += std::max(0.0, elapsed_s - last_turn_s - kLongestTurnS);
    check_interrupt();
    if (limits.cancelled.stop_requested()) throw Interrupted();
    if (output_.bytes > kMaxOutputBytes) return Event::kOutputLimit;
    if (received_.find('\n') != std::string::npos) return Event::kLine;
    if (received_.size() > kMaxLineBytes) return Event::kOutputLimit;
    if (status_) return Event::kExited;
    const double left_s = limits.seconds - (elapsed_s - (stopped_s_ - stopped_before_s));
    if (left_s < 0) return Event::kTimeLimit;
    if (since_memory_check_.seconds() * 1000 >= kPollMs) {
      since_memory_check_ = {};
      int64_t resident = 0;
      for (const ProcessInfo& process : processes()) resident += process.resident_bytes;
      if (resident > limits.resident_bytes) return Event::kMemoryLimit;
    }
    std::array<pollfd, 3> watched{
        {{lifeline_.get(), POLLIN, 0}, {channel_.get(), POLLIN, 0}, {prints_.get(), POLLIN, 0}}};
    if (!unsent_.empty()) watched[1].events |= POLLOUT;
    ::poll(watched.data(), watched.size(),
           static_cast<int>(std::min<double>(kPollMs, left_s * 1e3 + 1)));
  }
}

std::string Child::take_line() {
  const size_t end = received_.find('\n');
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

Output Child::take_output() { return std::exchange(output_, {}); }

bool Child::was_stopped() const { return status_ == SIGKILL || status_ == SIGTERM; }

std::string Child::ending() const {
  const int status = status_.value_or(SIGKILL);
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  if (name == nullptr) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return fmt::format("was killed by SIG{} ({})", name, ::sigdescr_np(WTERMSIG(status)));
}

}  // namespace kjudge
