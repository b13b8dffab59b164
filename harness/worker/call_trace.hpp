// Sums up what the device did during each call of one case.
#pragma once

#include <cstdint>
#include <map>

#include "device/activity.hpp"

namespace kjudge {

class CallTrace {
 public:
  /// Takes what happened since the previous call, of which only the frees are of interest.
  void begin(const Activity& before);

  /// `given_bytes` is the memory that the judge gave the call to write to.
  KernelTrace end(const Activity& during, int64_t given_bytes);

 private:
  void note(const MemoryChange& change);

  /// What the calls so far have allocated and not freed. PyTorch keeps its memory for the next.
  std::map<uint64_t, int64_t> held_;
  int64_t held_bytes_ = 0;
};

}  // namespace kjudge
