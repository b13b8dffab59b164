// A program that runs under a keeper, with limits on its time, memory and output.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "process/process_tree.hpp"
#include "process/sandbox.hpp"
#include "support/descriptor.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {

struct Launch {
  std::vector<std::string> command;      ///< the program's full path, then its arguments
  std::vector<std::string> environment;  ///< NAME=value; nothing else is inherited
  std::filesystem::path folder;          ///< empty for ours
  std::optional<Sandbox> sandbox;

  /// In place of any value that the variable has.
  void set(std::string_view name, const std::string& value);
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

class Child {
 public:
  enum class Event { kLine, kExited, kTimeLimit, kMemoryLimit, kOutputLimit };

  /// Its input is empty, and kChannelDescriptor is a socket to us. Throws MachineError.
  explicit Child(const Launch& launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Ends all its processes, and waits for that.
  ~Child();

  void send_line(const std::string& line);
  /// The program then reads the end of the file from its channel.
  void close_channel();

  /// Throws Interrupted on Ctrl-C, or when cancelled.
  Event wait(const Limits& limits);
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

  std::vector<ProcessInfo> processes() const { return descendants(keeper_); }

 private:
  void read_output();
  void read_channel();
  void read_status();

  pid_t keeper_ = -1;
  Descriptor lifeline_;
  Descriptor channel_;
  Descriptor prints_;
  std::string received_;
  Output output_;
  std::optional<int> status_;
  Stopwatch since_memory_check_;
};

}  // namespace kjudge
