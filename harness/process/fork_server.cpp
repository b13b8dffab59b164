#include "process/fork_server.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <bit>

#include "process/interrupt.hpp"
#include "support/home.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// As long as a worker may take to start.
constexpr double kPatienceS = 120;

/// A process can reach the file that it was started from through /proc/self/exe, and for a fork
/// that file lies outside its sandbox, where its mode could be changed. So the program is started
/// by a copy of the dynamic loader, which nothing else uses.
void start_through_own_loader(std::vector<std::string>& command, const fs::path& folder) {
  Dl_info loader{};
  ::dladdr(std::bit_cast<void*>(::getauxval(AT_BASE)), &loader);
  const fs::path copy = folder / fs::path(command.front()).filename();
  fs::copy_file(loader.dli_fname, copy);
  const std::string program = command.front();
  command.front() = fs::canonical(program);
  command.insert(command.begin(), {copy, "--argv0", program});
}

/// Words that end in NUL: the host, the folder, the keeper, the number of arguments, those, and
/// then the environment.
std::string describe_job(const Launch& launch, size_t program_words, pid_t host) {
  const auto arguments = launch.command.begin() + static_cast<ptrdiff_t>(program_words);
  std::vector<std::string> words{std::to_string(host), launch.folder,
                                 home_folder() / "kjudge-keeper",
                                 std::to_string(launch.command.end() - arguments)};
  words.insert(words.end(), arguments, launch.command.end());
  words.insert(words.end(), launch.environment.begin(), launch.environment.end());
  if (launch.sandbox) words.push_back(std::string("USER=") + kSandboxUser);
  std::string text;
  for (const std::string& word : words) text += word + '\0';
  return text;
}

std::optional<pid_t> await_number(const Descriptor& socket) {
  constexpr int kPollMs = 40;
  for (const Stopwatch clock; clock.seconds() < kPatienceS; check_interrupt()) {
    pollfd answer{socket.get(), POLLIN, 0};
    if (::poll(&answer, 1, kPollMs) <= 0) continue;
    std::array<char, 32> digits{};
    if (::read(socket.get(), digits.data(), digits.size() - 1) <= 0) break;
    if (const auto number = parse_whole(digits.data())) return static_cast<pid_t>(*number);
  }
  return std::nullopt;
}

}  // namespace

ForkServer::ForkServer(Launch program, bool for_sandbox)
    : program_(program.command), launch_(std::move(program)) {
  launch_.command.emplace_back("fork-server");
  launch_.folder = scratch_.path();
  launch_.set("HOME", scratch_.path());
  launch_.set("TMPDIR", scratch_.path());
  if (for_sandbox) start_through_own_loader(launch_.command, scratch_.path());
  server_.emplace(launch_);
}

bool ForkServer::serves(const Launch& launch) const {
  return !launch.folder.empty() &&
         std::ranges::mismatch(program_, launch.command).in1 == program_.end();
}

std::optional<pid_t> ForkServer::fork(const Launch& launch, const KeeperEnds& ends, pid_t host) {
  auto [near, far] = socket_pair();
  {
    const std::lock_guard lock(mutex_);
    if (!server_ || server_->wait({.seconds = 0}) != Child::Event::kTimeLimit) {
      if (!has_forked_) return std::nullopt;  // it would only fail again
      has_forked_ = false;
      server_.emplace(launch_);
    }
    server_->send_line("", far.get());
  }
  far.close();
  for (const Descriptor* end : {&ends.lifeline, &ends.channel, &ends.prints}) {
    if (send_with_descriptor(near.get(), "d", end->get()) < 0) return std::nullopt;
  }
  if (!write_all(near.get(), describe_job(launch, program_.size(), host))) return std::nullopt;
  ::shutdown(near.get(), SHUT_WR);
  const std::optional<pid_t> keeper = await_number(near);
  if (keeper) has_forked_ = true;
  return keeper;
}

}  // namespace kjudge
