#include "server/serve.hpp"

#include <fcntl.h>

#include <cstdio>
#include <iostream>

#include "judge/case_runner.hpp"
#include "problem/contract.hpp"
#include "submission/build_cache.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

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

const Channel* open_channel = nullptr;

Reply answer(CaseRunner& examiner, const Request& request, const Channel& channel) {
  if (request.job.added && task_named(request.job.task) == nullptr)
    add_task(parse_contract(request.job.added->contract, request.job.task));
  if (request.load) return {.load_failure = examiner.load(*request.load, request.job)};
  return {.outcome = examiner.judge(request.job, [&](size_t bytes) {
    channel.send({.reserved_bytes = static_cast<int64_t>(bytes)});
  })};
}

}  // namespace
}  // namespace kjudge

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

int kjudge_serve(const char* device, int channel_number, const kjudge_host* host) {
  using namespace kjudge;
  static const Channel channel(channel_number);
  open_channel = &channel;
  // By lines, so that what a submission printed before it crashed is not lost in a buffer.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  Reply greeting;
  try {
    CaseRunner examiner(device, host);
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
