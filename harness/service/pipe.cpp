#include "service/pipe.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "process/interrupt.hpp"
#include "record/decode.hpp"
#include "record/encode.hpp"
#include "record/record_json.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {

void fields(auto& visit, PipedRequest& it) {
  visit.required("id", it.id);
  visit.required("arguments", it.arguments);
}

namespace {

constexpr size_t kMaxRequestBytes = size_t{1} << 20;
constexpr int kPollMs = 100;

/// Appends to `text`. False at the end of the input.
bool read_more(std::string& text) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  do {
    check_interrupt();
  } while (::poll(&input, 1, kPollMs) <= 0);
  std::array<char, 4096> block{};
  const ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
  if (count > 0) text.append(block.data(), static_cast<size_t>(count));
  return count > 0;
}

/// An order can take minutes, and would hold the device that long for nobody.
void interrupt_once_unread(const std::stop_token& stop, int output) {
  pollfd readers{output, 0, 0};  // an error or a hang-up needs no asking
  while (!stop.stop_requested()) {
    if (::poll(&readers, 1, kPollMs) <= 0) continue;
    std::raise(SIGTERM);
    return;
  }
}

PipedRequest parse_request(std::string_view line) {
  try {
    return decode_text<PipedRequest>(line);
  } catch (const std::exception& error) {
    throw UsageError(fmt::format(R"(the request {} is not {{"id": N, "arguments": [...]}}: {})",
                                 in_quotes(line), error.what()));
  }
}

}  // namespace

ClientPipe::ClientPipe()
    : output_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)),
      watcher_(interrupt_once_unread, output_.get()) {
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

std::optional<PipedRequest> ClientPipe::read() {
  for (bool more = true; more || !unread_.empty();) {
    const size_t end = unread_.find('\n');
    if (std::min(end, unread_.size()) > kMaxRequestBytes)
      throw UsageError(fmt::format("a request is longer than {}", format_bytes(kMaxRequestBytes)));
    if (end == std::string::npos && more) {
      more = read_more(unread_);
      continue;
    }
    const std::string line(trim(std::string_view(unread_).substr(0, end)));
    unread_.erase(0, end == std::string::npos ? end : end + 1);
    if (!line.empty()) return parse_request(line);
  }
  return std::nullopt;
}

void ClientPipe::greet(const Service& service) {
  Json devices = Json::array();
  for (const Environment& device : service.devices()) devices.push_back(device.device_name);
  write(compact({{"kjudge_version", version()}, {"devices", devices}, {"jobs", service.jobs()}}));
}

void ClientPipe::answer(int64_t id, const Service::Answer& answer) {
  if (const auto* record = std::get_if<Record>(&answer)) {
    std::string text = format_record(*record);
    std::erase(text, '\n');
    return write(fmt::format(R"({{"id":{},"record":{}}})", id, text));
  }
  try {
    std::rethrow_exception(std::get<std::exception_ptr>(answer));
  } catch (const Interrupted&) {
    return;  // the engine is about to end, and its end is the answer
  } catch (const std::exception& error) {
    const bool usage = dynamic_cast<const UsageError*>(&error) != nullptr;
    write(compact({{"id", id}, {"error", error.what()}, {"cause", usage ? "usage" : "machine"}}));
  }
}

void ClientPipe::write(const std::string& line) {
  const std::lock_guard lock(writing_);
  if (!write_all(output_.get(), line + '\n')) std::raise(SIGTERM);
}

}  // namespace kjudge
