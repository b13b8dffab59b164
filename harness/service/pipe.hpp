// The lines of JSON between `kjudge serve` and its client. docs/python.md gives the format.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "service/service.hpp"
#include "support/descriptor.hpp"

namespace kjudge {

struct PipedRequest {
  int64_t id = 0;
  std::vector<std::string> arguments;  ///< "run" or "check", and what follows it on a command line
};

/// It takes over standard output, and whatever else is printed there goes to standard error. It
/// interrupts the process once the client has gone.
class ClientPipe {
 public:
  ClientPipe();

  /// Nothing at the end of standard input. Throws Interrupted, or UsageError for a line that is no
  /// request.
  std::optional<PipedRequest> read();

  // Any thread may call these.
  void greet(const Service& service);
  void answer(int64_t id, const Service::Answer& answer);

 private:
  void write(const std::string& line);

  Descriptor output_;
  std::mutex writing_;
  std::string unread_;
  std::jthread watcher_;
};

}  // namespace kjudge
