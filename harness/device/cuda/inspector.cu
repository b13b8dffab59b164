#include "device/cuda/inspector.cuh"

#include <algorithm>
#include <cub/block/block_reduce.cuh>

namespace kjudge::gpu {
namespace {

/// Regions whose findings come back in one copy.
constexpr size_t kRegionsPerBatch = 64;
constexpr int kBlocksPerProcessor = 4;
/// Fewer blocks for small outputs mean fewer tallies to bring back.
constexpr int kLeastElementsPerThread = 4;

__global__ void find_change_kernel(Watched region, unsigned long long* first_offset) {
  const std::byte* data = region.bytes.data;
  const auto size = static_cast<int64_t>(region.bytes.size);
  const int64_t slot = 16 * thread_index();
  if (slot + 16 <= size && region.original != nullptr) {  // a tensor and its copy, both aligned
    const uint4 now = *reinterpret_cast<const uint4*>(data + slot);
    const uint4 before = *reinterpret_cast<const uint4*>(region.original + slot);
    if (now.x == before.x && now.y == before.y && now.z == before.z && now.w == before.w) return;
  }
  for (int64_t at = slot; at < min(slot + 16, size); ++at) {
    if (data[at] == (region.original != nullptr ? region.original[at] : std::byte{region.filler})) {
      continue;
    }
    const auto offset = static_cast<unsigned long long>(at);
    if (offset < __ldcg(first_offset)) atomicMin(first_offset, offset);
    return;
  }
}

struct Merge {
  __device__ Tally operator()(Tally a, const Tally& b) const {
    a.merge(b);
    return a;
  }
};

__global__ void __launch_bounds__(kThreads) compare_kernel(Comparison job, Tally* tallies) {
  using Reduce = cub::BlockReduce<Tally, kThreads>;
  __shared__ Reduce::TempStorage storage;
  Tally tally;
  for (int64_t at = thread_index(); at < job.count; at += int64_t{gridDim.x} * kThreads) {
    compare_element(job, at, tally);
  }
  tally = Reduce(storage).Reduce(tally, Merge());
  if (threadIdx.x == 0) tallies[blockIdx.x] = tally;
}

}  // namespace

Inspector::Inspector()
    : most_blocks_(kBlocksPerProcessor * attribute(cudaDevAttrMultiProcessorCount)),
      tallies_(pinned_array<Tally>(most_blocks_)),
      offsets_(device_array<unsigned long long>(kRegionsPerBatch)) {}

std::vector<int64_t> Inspector::find_changes(std::span<const Watched> regions) {
  std::vector<int64_t> offsets(regions.size());
  for (size_t first = 0; first < regions.size(); first += kRegionsPerBatch) {
    const size_t count = std::min(kRegionsPerBatch, regions.size() - first);
    // All ones is both the identity of an unsigned minimum and the -1 that means "unchanged".
    check(cudaMemsetAsync(offsets_.get(), 0xFF, count * sizeof(int64_t), kStream));
    for (size_t i = 0; i < count; ++i) {
      const Watched& region = regions[first + i];
      if (region.bytes.size == 0) continue;
      const unsigned blocks = blocks_for(divide_up(static_cast<int64_t>(region.bytes.size), 16));
      find_change_kernel<<<blocks, kThreads, 0, kStream>>>(region, &offsets_[i]);
      check_launch();
    }
    check(cudaMemcpy(&offsets[first], offsets_.get(), count * sizeof(int64_t),
                     cudaMemcpyDeviceToHost));
  }
  return offsets;
}

Tally Inspector::compare(const Comparison& job) {
  const unsigned blocks =
      std::min<unsigned>(most_blocks_, blocks_for(job.count / kLeastElementsPerThread));
  compare_kernel<<<blocks, kThreads, 0, kStream>>>(job, tallies_.get());
  check_launch();
  check(cudaStreamSynchronize(kStream));
  Tally total;
  for (unsigned block = 0; block < blocks; ++block) total.merge(tallies_[block]);
  return total;
}

}  // namespace kjudge::gpu
