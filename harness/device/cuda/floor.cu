// Each block reads its share of every input and then writes its share of the output, so reads and
// writes mix in the task's own proportion from the first block to the last.
#include "device/cuda/floor.cuh"

#include <algorithm>
#include <array>

namespace kjudge::gpu {
namespace {

constexpr int kMostInputs = 2;
/// Shares are whole 128-byte lines, so that no two blocks fetch or write parts of one.
constexpr int kVectorsPerLine = 8;

struct Stream {
  uint4* data = nullptr;
  int64_t vectors = 0;
  int tail_bytes = 0;            ///< after the last whole vector
  uint64_t lines_per_block = 0;  ///< with 32 bits after the point
};

struct Streams {
  Stream inputs[kMostInputs];
  Stream output;
};

/// How many of a stream's vectors belong to this block, and where they start.
__device__ int share_of_block(const Stream& stream, uint4*& start) {
  const uint64_t before = blockIdx.x * stream.lines_per_block;
  const int64_t first = (before >> 32) * kVectorsPerLine;
  const int64_t end = ((before + stream.lines_per_block) >> 32) * kVectorsPerLine;
  start = stream.data + first;
  return static_cast<int>(min(stream.vectors, end) - first);
}

__device__ uint8_t* tail_of(const Stream& stream) {
  const bool mine = blockIdx.x == 0 && static_cast<int>(threadIdx.x) < stream.tail_bytes;
  return mine ? reinterpret_cast<uint8_t*>(stream.data + stream.vectors) + threadIdx.x : nullptr;
}

/// `Evict` marks the inputs as read once, which leaves more of L2 to the output.
template <int Inputs, int Loads, bool Evict>
__global__ void stream_kernel(Streams streams, uint32_t* sink) {
  uint4 loaded[Inputs][Loads] = {};
#pragma unroll
  for (int input = 0; input < Inputs; ++input) {
    uint4* start = nullptr;
    const int count = share_of_block(streams.inputs[input], start);
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      const int at = load * blockDim.x + threadIdx.x;
      if (at < count) loaded[input][load] = Evict ? __ldcs(start + at) : __ldg(start + at);
    }
  }
  uint4 value = {};
#pragma unroll
  for (int input = 0; input < Inputs; ++input) {
#pragma unroll
    for (const uint4& part : loaded[input]) {
      value = {value.x ^ part.x, value.y ^ part.y, value.z ^ part.z, value.w ^ part.w};
    }
    if (const uint8_t* tail = tail_of(streams.inputs[input])) value.x ^= *tail;
  }
  uint4* start = nullptr;
  const int count = share_of_block(streams.output, start);
#pragma unroll
  for (int store = 0; store < Loads; ++store) {
    const int at = store * blockDim.x + threadIdx.x;
    if (at < count) start[at] = value;
  }
  if (uint8_t* tail = tail_of(streams.output)) *tail = static_cast<uint8_t>(value.x);
  keep(fold(value), sink);
}

using Kernel = void (*)(Streams, uint32_t*);

struct Variant {
  int threads;
  int loads;
  Kernel by_inputs[kMostInputs];
};

template <int Loads, bool Evict = false>
constexpr Variant variant(int threads) {
  return {threads, Loads, {stream_kernel<1, Loads, Evict>, stream_kernel<2, Loads, Evict>}};
}

const std::array kVariants{variant<1>(128),       variant<1>(256),       variant<2>(128),
                           variant<1, true>(128), variant<1, true>(256), variant<2, true>(128),
                           variant<2, true>(512)};

Stream stream_of(std::span<const Bytes> tensors, size_t index) {
  if (index >= tensors.size()) return {};
  const Bytes tensor = tensors[index];
  return {reinterpret_cast<uint4*>(tensor.data), static_cast<int64_t>(tensor.size / 16),
          static_cast<int>(tensor.size % 16)};
}

int64_t lines_of(const Stream& stream) { return divide_up(stream.vectors, kVectorsPerLine); }

}  // namespace

int Floor::variants() { return static_cast<int>(kVariants.size()); }

void Floor::run(int variant, std::span<const Bytes> inputs, std::span<const Bytes> outputs) {
  const Variant& chosen = kVariants.at(variant);
  // A task with more tensors than one launch takes gets several launches.
  for (size_t pass = 0; pass * kMostInputs < inputs.size() || pass < outputs.size(); ++pass) {
    Streams streams{
        {stream_of(inputs, pass * kMostInputs), stream_of(inputs, pass * kMostInputs + 1)},
        stream_of(outputs, pass)};
    const std::array all{&streams.inputs[0], &streams.inputs[1], &streams.output};
    int64_t longest = 1;
    for (const Stream* stream : all) longest = std::max(longest, lines_of(*stream));
    const int64_t block_lines = chosen.threads * chosen.loads / kVectorsPerLine;
    const int64_t blocks = divide_up(longest, block_lines);
    for (Stream* stream : all) {
      const auto scaled = static_cast<__uint128_t>(lines_of(*stream) * block_lines) << 32;
      stream->lines_per_block = static_cast<uint64_t>((scaled + longest - 1) / longest);
    }
    const Kernel kernel = chosen.by_inputs[streams.inputs[1].data == nullptr ? 0 : 1];
    kernel<<<static_cast<unsigned>(blocks), chosen.threads, 0, kStream>>>(streams, sink_.get());
    check_launch();
  }
}

}  // namespace kjudge::gpu
