#include "judge/serve.hpp"

#include <fcntl.h>

#include <cstdio>
#include <iostream>

#include "judge/examiner.hpp"
#include "support/descriptor.hpp"

namespace kjudge {
namespace {

class Channel {
 public:
  /// Moved out of the way of a submission that writes to a low number by mistake.
  explicit Channel(int number) : socket_(::fcntl(number, F_DUPFD_CLOEXEC, 200)) { ::close(number); }

  std::optional<Request> receive() const {
    std::string line;
    std::array<char, 4096> block;
    while (!line.ends_with('\n')) {  // requests come one at a time
      const ssize_t count = ::read(socket_.get(), block.data(), block.size());
      if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
      if (count > 0) line.append(block.data(), static_cast<size_t>(count));
    }
    return parse_request(line);
  }

  void send(const Reply& reply) const {
    if (::getpid() != owner_) ::_exit(0);  // a fork that returned from the submission
    std::cout.flush();
    std::fflush(nullptr);
    write_all(socket_.get(), format_message(reply) + '\n');
  }

 private:
  Descriptor socket_;
  pid_t owner_ = ::getpid();
};

Reply answer(Examiner& examiner, const Request& request, const Channel& channel) {
  Reply reply;
  if (request.judge) {
    reply.outcome = examiner.judge(*request.judge, [&](size_t bytes) {
      Reply notice;
      notice.reserved_bytes = static_cast<int64_t>(bytes);
      channel.send(notice);
    });
    return reply;
  }
  try {
    examiner.load(request.load.value_or(""));
  } catch (const MachineError& error) {
    reply.error = error.what();
  }
  return reply;
}

}  // namespace
}  // namespace kjudge

int kjudge_serve(const char* device, int channel_number) {
  using namespace kjudge;
  const Channel channel(channel_number);
  // By lines, so that what a submission printed before it crashed is not lost in a buffer.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  Reply greeting;
  try {
    Examiner examiner(device);
    greeting.environment = examiner.environment();
    channel.send(greeting);
    while (const auto request = channel.receive())
      channel.send(answer(examiner, *request, channel));
    return 0;
  } catch (const std::exception& error) {
    greeting.error = error.what();
    channel.send(greeting);
    return 1;
  }
}
