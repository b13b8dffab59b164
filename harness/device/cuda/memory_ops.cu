#include "device/cuda/memory_ops.cuh"

#include "device/cuda/runtime.cuh"
#include "problem/draw_element.hpp"

namespace kjudge::gpu {
namespace {

/// Each thread owns one aligned 16-byte slot, which the range may cover only in part.
__global__ void fill_kernel(uintptr_t begin, uintptr_t end, uint32_t word) {
  const uintptr_t slot = begin / 16 * 16 + 16 * thread_index();
  if (slot >= begin && slot + 16 <= end) {
    *reinterpret_cast<uint4*>(slot) = {word, word, word, word};
    return;
  }
  for (uintptr_t at = max(slot, begin); at < min(slot + 16, end); ++at) {
    *reinterpret_cast<uint8_t*>(at) = static_cast<uint8_t>(word >> (at % 4 * 8));
  }
}

__global__ void copy_kernel(std::byte* to, const std::byte* from, int64_t size, bool backwards) {
  const int64_t block = backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const int64_t slot = 16 * (block * kThreads + threadIdx.x);
  if (slot + 16 <= size) {
    *reinterpret_cast<uint4*>(to + slot) = *reinterpret_cast<const uint4*>(from + slot);
    return;
  }
  for (int64_t at = slot; at < size; ++at) to[at] = from[at];
}

__global__ void generate_kernel(InputRecipe recipe, void* to) {
  const int64_t index = thread_index();
  if (index < recipe.elements) draw_element(recipe, index, to);
}

__global__ void gather_kernel(const __grid_constant__ View from, std::byte* to, int64_t count,
                              bool backwards) {
  const int64_t index = thread_index();
  if (index < count) gather_element(from, backwards ? count - 1 - index : index, to);
}

unsigned blocks_for_slots(size_t size) { return blocks_for(static_cast<int64_t>(size / 16 + 2)); }

}  // namespace

void fill(Bytes to, uint32_t word) {
  if (to.size == 0) return;
  const auto begin = reinterpret_cast<uintptr_t>(to.data);
  fill_kernel<<<blocks_for_slots(to.size), kThreads, 0, kStream>>>(begin, begin + to.size, word);
  check_launch();
}

void copy(Bytes to, const std::byte* from, bool backwards) {
  if (to.size == 0) return;
  copy_kernel<<<blocks_for_slots(to.size), kThreads, 0, kStream>>>(
      to.data, from, static_cast<int64_t>(to.size), backwards);
  check_launch();
}

void generate(const InputRecipe& recipe, void* to) {
  generate_kernel<<<blocks_for(recipe.elements), kThreads, 0, kStream>>>(recipe, to);
  check_launch();
}

void gather(const View& from, Bytes to, bool backwards) {
  const bool aligned = reinterpret_cast<uintptr_t>(from.data) % 16 == 0;
  if (from.axes == 1 && from.strides[0] == 1 && aligned) return copy(to, from.data, backwards);
  const int64_t count = static_cast<int64_t>(to.size) / from.element_bytes;
  gather_kernel<<<blocks_for(count), kThreads, 0, kStream>>>(from, to.data, count, backwards);
  check_launch();
}

}  // namespace kjudge::gpu
