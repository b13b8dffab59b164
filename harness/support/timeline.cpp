#include "support/timeline.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace kjudge {
namespace {

/// The format lets the list stay open, so several runs can add to one file and a killed one leaves
/// it readable.
Descriptor open_timeline() {
  const std::string path = environment_value("KJUDGE_TIMELINE");
  if (path.empty()) return {};
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) {
    throw UsageError(
        fmt::format("cannot write to {}, which KJUDGE_TIMELINE names: {}", path, strerror(errno)));
  }
  if (::lseek(file.get(), 0, SEEK_END) <= 0) write_all(file.get(), "[\n");
  return file;
}

const Descriptor& timeline() {
  static const Descriptor file = open_timeline();
  return file;
}

}  // namespace

TimelineStep::TimelineStep(std::string_view category, std::string_view name) {
  if (!timeline()) return;
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  const nlohmann::json event{{"cat", category},   {"name", name},
                             {"ph", "X"},         {"ts", now / std::chrono::microseconds(1)},
                             {"pid", ::getpid()}, {"tid", ::gettid()}};
  opening_ = event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  opening_.pop_back();
}

TimelineStep::~TimelineStep() {
  if (opening_.empty()) return;
  const std::string duration = std::to_string(std::llround(clock_.microseconds()));
  write_all(timeline().get(), opening_ + ",\"dur\":" + duration + "},\n");
}

}  // namespace kjudge
