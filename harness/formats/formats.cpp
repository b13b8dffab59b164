#include "formats/formats.hpp"

#include <array>

namespace kjudge {

#define KJ_FORMAT(name) ProblemFormat name##_format();
#include "formats/formats.inc"
#undef KJ_FORMAT

std::optional<ProblemSpec> read_problem(const ProblemQuery& query) {
#define KJ_FORMAT(name) name##_format(),
  const std::array formats{
#include "formats/formats.inc"
  };
#undef KJ_FORMAT
  for (const ProblemFormat& format : formats) {
    if (format.recognises(query)) return format.read(query);
  }
  return std::nullopt;
}

}  // namespace kjudge
