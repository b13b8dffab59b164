// One part of a batch that is split among several jobs.
#pragma once

#include <string_view>

#include "formats/entry_tree.hpp"

namespace kjudge {

struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  /// By the id alone, so that no other submission's coming or going moves it.
  bool holds(const BatchItem& item) const;
};

/// "I/N". Throws UsageError.
Shard parse_shard(std::string_view text);

}  // namespace kjudge
