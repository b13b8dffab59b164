#include "report/writers/web_page.hpp"

#include <fmt/core.h>

#include <optional>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/home.hpp"

namespace kjudge {
namespace {

std::string page_file(const char* name) {
  const fs::path path = home_folder() / "page" / name;
  if (std::optional<std::string> text = try_read_file(path)) return std::move(*text);
  throw MachineError(fmt::format("{} is missing; build again", path.string()));
}

}  // namespace

std::string web_page(std::string_view json) {
  constexpr std::string_view kOpen = "{{";
  constexpr std::string_view kClose = "}}";
  const std::string frame = page_file("page.html");
  std::string page;
  size_t done = 0;
  for (size_t at = 0; (at = frame.find(kOpen, done)) != std::string::npos;) {
    const size_t end = frame.find(kClose, at);
    const std::string name = frame.substr(at + kOpen.size(), end - at - kOpen.size());
    page.append(frame, done, at - done);
    done = end + kClose.size();
    if (name != "data") {
      page += page_file(name.c_str());
      continue;
    }
    // Without a < nothing can end the script element, or open a comment in it.
    for (const char letter : json) {
      if (letter == '<') {
        page += "\\u003c";
      } else {
        page += letter;
      }
    }
  }
  page.append(frame, done);
  return page;
}

}  // namespace kjudge
