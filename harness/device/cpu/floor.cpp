#include "device/cpu/floor.hpp"

#include <algorithm>
#include <cstring>

#include <kjudge_portable.h>

namespace kjudge {
namespace {

constexpr size_t kLineBytes = 64;
/// Short enough that the prefetchers keep all the streams going at once.
constexpr size_t kStepBytes = 2048;
/// Steps that a thread takes in one go.
constexpr int64_t kStepsPerPiece = 32;

/// A tensor, dealt out in whole cache lines over a number of steps.
struct Stream {
  Bytes whole;
  size_t step_bytes;

  Bytes at(int64_t step) const {
    const size_t begin = std::min(whole.size, static_cast<size_t>(step) * step_bytes);
    return {whole.data + begin, std::min(step_bytes, whole.size - begin)};
  }
};

std::vector<Stream> deal(std::span<const Bytes> tensors, int64_t steps) {
  std::vector<Stream> streams;
  for (const Bytes tensor : tensors) {
    const int64_t lines = divide_up(static_cast<int64_t>(tensor.size), kLineBytes);
    streams.push_back({tensor, static_cast<size_t>(divide_up(lines, steps)) * kLineBytes});
  }
  return streams;
}

KJ_VECTORISED uint32_t take_steps(std::span<const Stream> inputs, std::span<const Stream> outputs,
                                  int64_t first, int64_t last) {
  uint32_t folded = 0;
  for (int64_t step = first; step < last; ++step) {
    for (const Stream& input : inputs) {
      const Bytes part = input.at(step);
      const auto* words = reinterpret_cast<const uint32_t*>(part.data);
#pragma omp simd reduction(^ : folded)
      for (size_t i = 0; i < part.size / 4; ++i) folded ^= words[i];
    }
    for (const Stream& output : outputs) {
      const Bytes part = output.at(step);
      std::memset(part.data, static_cast<int>(folded & 0x3F), part.size);
    }
  }
  return folded;
}

}  // namespace

void stream_on_host(std::span<const Bytes> inputs, std::span<const Bytes> outputs, bool threaded) {
  size_t largest = 1;
  for (const Bytes tensor : inputs) largest = std::max(largest, tensor.size);
  for (const Bytes tensor : outputs) largest = std::max(largest, tensor.size);
  const int64_t steps = divide_up(static_cast<int64_t>(largest), kStepBytes);
  const std::vector<Stream> reads = deal(inputs, steps);
  const std::vector<Stream> writes = deal(outputs, steps);
#pragma omp parallel for if (threaded)
  for (int64_t first = 0; first < steps; first += kStepsPerPiece) {
    // Volatile, so that reads after the last write are not optimised away.
    [[maybe_unused]] const volatile uint32_t kept =
        take_steps(reads, writes, first, std::min(steps, first + kStepsPerPiece));
  }
}

}  // namespace kjudge
