#include "server/serve.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <memory>
#include <utility>

#include "checker/checker_server.hpp"
#include "process/namespaces.hpp"
#include "submission/build_cache.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"
#include "worker/worker_server.hpp"

namespace kjudge {
namespace {

class Channel {
 public:
  /// Moved out of the way of a submission that writes to a low number by mistake.
  explicit Channel(int number) : socket_(::fcntl(number, F_DUPFD_CLOEXEC, 200)) { ::close(number); }

  /// Nothing once the channel has closed. A socket that came with the message goes to `socket`.
  std::optional<Message> receive(Descriptor& socket) const {
    std::string line;
    std::array<char, 4096> block;
    while (!line.ends_with('\n')) {  // messages come one at a time
      const ssize_t count = receive_with_descriptor(socket_.get(), block, socket);
      if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
      if (count > 0) line.append(block.data(), static_cast<size_t>(count));
    }
    return parse_message(line);
  }

  void send(const Reply& reply) const {
    if (::getpid() != owner_) ::_exit(0);  // a fork that returned from the submission
    std::cout.flush();
    std::fflush(nullptr);
    write_all(socket_.get(), format_reply(reply) + '\n');
  }

 private:
  Descriptor socket_;
  pid_t owner_ = ::getpid();
};

const Channel* open_channel = nullptr;

std::unique_ptr<Server> open_server(std::string_view role, const char* device,
                                    const kjudge_host* host) {
  if (role == "checker") return std::make_unique<CheckerServer>(device, host);
  return std::make_unique<WorkerServer>(device, host);
}

void answer_messages(Server& server, const Channel& channel) {
  Descriptor socket;
  while (const std::optional<Message> message = channel.receive(socket)) {
    try {
      channel.send(server.ask(*message, std::exchange(socket, {})));
    } catch (const Failure& failure) {
      channel.send({.failure = failure.report});
    }
  }
}

}  // namespace
}  // namespace kjudge

int kjudge_enter_sandbox(int host) try {
  kjudge::enter_sandbox_of(host);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

void kjudge_building(int begins) {
  if (kjudge::open_channel != nullptr) kjudge::open_channel->send({.building = begins != 0});
}

const char* kjudge_find_build(const char* key, const char* path) try {
  static std::string name;
  const auto entry = kjudge::BuildCache::from_environment().find(key);
  if (!entry) return nullptr;
  kjudge::write_file_atomically(path, entry->module);
  name = entry->printed;
  return name.c_str();
} catch (const std::exception&) {
  return nullptr;
}

void kjudge_store_build(const char* key, const char* path, const char* name,
                        const char* inputs) try {
  using namespace kjudge;
  CacheEntry entry{{}, name, read_file(path, SIZE_MAX)};
  for (const std::string& input : split(inputs, '\n')) entry.inputs[input] = fingerprint(input);
  BuildCache::from_environment().store(key, entry);
} catch (const std::exception& error) {
  std::fprintf(stderr, "the build was not cached: %s\n", error.what());
}

int kjudge_serve(const char* role, const char* device, int channel_number,
                 const kjudge_host* host) {
  using namespace kjudge;
  static const Channel channel(channel_number);
  open_channel = &channel;
  // By lines, so that what a submission printed before it crashed is not lost in a buffer.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    const std::unique_ptr<Server> server = open_server(role, device, host);
    channel.send({.environment = server->environment()});
    answer_messages(*server, channel);
    return 0;
  } catch (const std::exception& error) {
    channel.send({.failure = FailureReport{.message = error.what(), .broken = true}});
    return 1;
  }
}
