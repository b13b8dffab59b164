#include "support/kernelbench_sample.hpp"

#include <strings.h>

#include "support/text.hpp"

namespace kjudge {

std::optional<SampleNumber> sample_number(const fs::path& file) {
  const std::vector<std::string> words = split(file.filename().native(), '_');
  const auto is = [&](size_t at, const char* word) {
    return ::strcasecmp(words[at].c_str(), word) == 0;
  };
  if (words.size() != 7 || !is(0, "level") || !is(2, "problem") || !is(4, "sample") ||
      !is(6, "kernel.py")) {
    return std::nullopt;
  }
  const auto level = parse_whole(words[1]);
  const auto problem = parse_whole(words[3]);
  if (!level || !problem) return std::nullopt;
  return SampleNumber{*level, *problem, parse_whole(words[5])};
}

}  // namespace kjudge
