#include "worker/call_trace.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "support/text.hpp"

namespace kjudge {
namespace {

double to_nanoseconds(double time_us) { return std::round(time_us * 1e3) / 1e3; }

/// Longest first.
std::vector<TracedKernel> merged(const std::vector<TracedKernel>& launches) {
  using Key = std::tuple<std::string, std::vector<int64_t>, std::vector<int64_t>>;
  std::map<Key, size_t> places;
  std::vector<TracedKernel> kernels;
  for (const TracedKernel& launch : launches) {
    const auto [place, is_new] =
        places.emplace(Key(launch.name, launch.grid, launch.block), kernels.size());
    if (is_new) {
      kernels.push_back(launch);
      continue;
    }
    ++kernels[place->second].launches;
    kernels[place->second].time_us += launch.time_us;
  }
  std::ranges::stable_sort(kernels, std::greater(), &TracedKernel::time_us);
  return kernels;
}

}  // namespace

void CallTrace::note(const MemoryChange& change) {
  if (const auto freed = held_.extract(change.address)) held_bytes_ -= freed.mapped();
  if (change.bytes == 0) return;
  held_[change.address] = change.bytes;
  held_bytes_ += change.bytes;
}

void CallTrace::begin(const Activity& before) {
  for (const MemoryChange& change : before.memory) note({change.address, 0});
}

KernelTrace CallTrace::end(const Activity& during, int64_t given_bytes) {
  int64_t most_bytes = held_bytes_;
  for (const MemoryChange& change : during.memory) {
    note(change);
    most_bytes = std::max(most_bytes, held_bytes_);
  }
  KernelTrace trace{.launches = std::ssize(during.launches),
                    .peak_memory_bytes = given_bytes + most_bytes,
                    .kernels = merged(during.launches)};
  double own_us = 0;
  bool all_known = true;
  for (TracedKernel& kernel : trace.kernels) {
    trace.time_us += kernel.time_us;
    if (kernel.origin == kOwnOrigin) own_us += kernel.time_us;
    all_known = all_known && !kernel.origin.empty();
    kernel.time_us = to_nanoseconds(kernel.time_us);
    kernel.name = shorten(kernel.name, kMostKernelNameWidth);
  }
  if (all_known && trace.time_us > 0) trace.own_share = own_us / trace.time_us;
  trace.time_us = to_nanoseconds(trace.time_us);
  trace.kernels.resize(std::min(trace.kernels.size(), kMostTracedKernels));
  return trace;
}

}  // namespace kjudge
