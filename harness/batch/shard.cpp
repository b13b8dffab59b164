#include "batch/shard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {

bool Shard::holds(const BatchItem& item) const {
  return std::stoull(sha256(item.id).substr(0, 15), nullptr, 16) % count == index;
}

Shard parse_shard(std::string_view text) {
  const size_t slash = std::min(text.find('/'), text.size());
  const auto index = parse_whole(text.substr(0, slash));
  const auto count = parse_whole(text.substr(std::min(slash + 1, text.size())));
  if (!index || !count || *index >= *count) {
    throw UsageError(fmt::format(
        "--shard is {}, but must be I/N with I from 0 to N - 1, such as 0/4", in_quotes(text)));
  }
  return {*index, *count};
}

}  // namespace kjudge
