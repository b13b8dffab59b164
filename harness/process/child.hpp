// A program that runs under a keeper, with limits on its time, memory and output.
#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "process/process_tree.hpp"
#include "process/sandbox.hpp"
#include "support/descriptor.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {

class ForkServer;

struct Launch {
  std::vector<std::string> command;      ///< the program's full path, then its arguments
  std::vector<std::string> environment;  ///< NAME=value; nothing else is inherited
  std::filesystem::path folder;          ///< empty for ours
  std::optional<Sandbox> sandbox;
  std::shared_ptr<ForkServer> fork_server;  ///< a quicker way to the same program, where it works

  /// In place of any value that the variable has.
  void set(std::string_view name, const std::string& value);
  /// The same for each NAME=value.
  void set_all(const std::vector<std::string>& variables);
};

/// NAME=value for those of the names that are set here.
std::vector<std::string> inherit(std::initializer_list<const char*> names);

struct Limits {
  double seconds = 60;
  int64_t resident_bytes = INT64_MAX;  ///< of all its processes together
  Stopwatch clock;                     ///< when the time began to count
  std::stop_token cancelled;
};

inline constexpr int64_t kMaxOutputBytes = int64_t{64} << 20;

/// Standard output and error together. Only the two ends of a long text are kept.
struct Output {
  std::string head;
  std::string tail;
  int64_t bytes = 0;
};

/// The far ends of a child's sockets and of its output.
struct KeeperEnds {
  Descriptor lifeline;
  Descriptor channel;
  Descriptor prints;
};

class Child {
 public:
  enum class Event { kLine, kExited, kTimeLimit, kMemoryLimit, kOutputLimit };

  /// Its input is empty, and kChannelDescriptor is a socket to us. Throws MachineError.
  explicit Child(const Launch& launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Ends all its processes, and waits for that.
  ~Child();

  /// Never blocks: what the socket has no room for is sent during wait, under its limits.
  void send_line(const std::string& line);
  /// Also passes a copy of the descriptor, as SCM_RIGHTS on the line's first byte. The caller may
  /// close its own at once. Throws MachineError.
  void send_line(const std::string& line, int descriptor);
  /// The program reads the end of the file from its channel, after the lines sent so far.
  void close_channel();

  /// Sends SIGSTOP to the program's process group, and returns when the signal has been sent.
  /// Does nothing if the program is paused or has ended. Throws Interrupted.
  void pause();
  /// As pause, but for all its processes, whether or not it is paused. Returns when the program has
  /// stopped, or after about a second.
  void stop();
  /// Undoes pause or stop, with SIGCONT.
  void resume();

  /// Resumes a paused program first. Time that this call adds to stopped_s does not count against
  /// the limit. Throws Interrupted on Ctrl-C, or when cancelled.
  Event wait(const Limits& limits);
  /// How long kjudge itself was stopped during all waits so far, as when a scheduler suspends its
  /// process tree. A program that alone is stopped earns no time, since it may have stopped itself.
  double stopped_s() const { return stopped_s_; }
  /// After Event::kLine.
  std::string take_line();
  /// What it has printed since this was last called.
  Output take_output();

  /// After Event::kExited.
  bool succeeded() const { return status_ == 0; }
  /// By SIGKILL or SIGTERM, as when the system is short of memory or shuts down.
  bool was_stopped() const;
  /// "exited with status 1", "was killed by SIGSEGV (Segmentation fault)".
  std::string ending() const;

  pid_t keeper() const { return keeper_; }
  std::vector<ProcessInfo> processes() const { return descendants(keeper_); }

 private:
  struct Unsent {
    std::string bytes;
    Descriptor attached;
    size_t sent = 0;
  };

  KeeperEnds connect_ends();
  bool try_fork(const Launch& launch);
  void await_forked_keeper();
  void ask_keeper(char request);
  void write_channel();
  void read_output();
  void read_channel();
  void read_status();

  // A forked keeper is no child of ours, and its sandbox is held open by a process of its own.
  std::shared_ptr<ForkServer> forked_by_;
  std::unique_ptr<Child> sandbox_host_;
  pid_t keeper_ = -1;
  Descriptor lifeline_;
  Descriptor channel_;
  Descriptor prints_;
  std::deque<Unsent> unsent_;
  bool closing_ = false;
  bool paused_ = false;
  bool awaits_keeper_ = false;
  double stopped_s_ = 0;
  std::string received_;
  Output output_;
  std::optional<int> status_;
  Stopwatch since_memory_check_;
};

}  // namespace kjudge
