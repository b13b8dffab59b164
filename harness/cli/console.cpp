#include "cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <cstring>
#include <mutex>

#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

std::recursive_mutex console_mutex;
int page_descriptor = STDOUT_FILENO;
int page_error = 0;
bool progress_shown = false;
Stopwatch since_last_words;

bool is_terminal(int descriptor) {
  return ::isatty(descriptor) != 0 && environment_value("TERM") != "dumb";
}

bool write_words(int descriptor, std::string_view text) {
  const std::lock_guard lock(console_mutex);
  if (std::exchange(progress_shown, false)) write_all(STDERR_FILENO, kClearLine);
  since_last_words = {};
  return write_all(descriptor, text);
}

}  // namespace

void send_pages_to_standard_error() { page_descriptor = STDERR_FILENO; }

bool prints_in_colour() {
  return is_terminal(page_descriptor) && environment_value("NO_COLOR").empty();
}

Page new_page() { return Page(prints_in_colour()); }

void print(const Page& page) { print(page.text()); }

void print(std::string_view text) {
  const std::lock_guard lock(console_mutex);
  if (!write_words(page_descriptor, text) && errno != EPIPE) page_error = errno;
}

void notify(std::string_view message) {
  std::vector<std::string> lines = split(message, '\n');
  for (std::string& line : lines) line = printable(line);
  write_words(STDERR_FILENO, fmt::format("kjudge: {}\n", join(lines, "\n")));
}

void show_progress(std::string_view activity) {
  constexpr double kQuietS = 3;
  const std::lock_guard lock(console_mutex);
  if (!is_terminal(STDERR_FILENO)) {
    if (since_last_words.seconds() > kQuietS) notify(printable(activity));
    return;
  }
  winsize window{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const size_t width = window.ws_col > 0 ? window.ws_col - 1U : kPageWidth;
  write_words(STDERR_FILENO, shorten(printable(activity), width));
  progress_shown = true;
}

void show_status(std::string_view status) {
  constexpr double kEveryS = 10;
  static Stopwatch since_status;
  const std::lock_guard lock(console_mutex);
  if (is_terminal(STDERR_FILENO)) return show_progress(status);
  if (since_status.seconds() < kEveryS) return;
  since_status = {};
  notify(status);
}

void check_standard_output() {
  write_words(STDERR_FILENO, "");
  if (std::fflush(stdout) != 0 && errno != EPIPE) page_error = errno;
  if (page_error != 0) {
    throw MachineError(fmt::format("cannot write the results: {}", std::strerror(page_error)));
  }
}

}  // namespace kjudge
