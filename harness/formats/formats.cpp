#include "formats/formats.hpp"

#include <algorithm>
#include <array>

namespace kjudge {

#define KJ_FORMAT(name) ProblemFormat name##_format();
#include "formats/formats.inc"
#undef KJ_FORMAT

namespace {

auto all_formats() {
#define KJ_FORMAT(name) name##_format(),
  return std::array{
#include "formats/formats.inc"
  };
#undef KJ_FORMAT
}

}  // namespace

bool is_known_by_its_files(const fs::path& path) {
  const auto formats = all_formats();
  return std::any_of(formats.begin(), formats.end() - 1, [&](const ProblemFormat& format) {
    return format.recognises({.path = path});
  });
}

std::optional<ProblemSpec> read_problem(const ProblemQuery& query) {
  for (const ProblemFormat& format : all_formats()) {
    if (format.recognises(query)) return format.read(query);
  }
  return std::nullopt;
}

}  // namespace kjudge
