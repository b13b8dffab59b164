// Each block reads its share of every input and then writes its share of the output, so reads and
// writes mix in the task's own proportion from the first block to the last.
#include "device/cuda/floor.cuh"

#include <algorithm>
#include <array>

namespace kjudge::gpu {
namespace {

constexpr int kMostInputs = 2;
/// Shares are whole 32-byte sectors, since a sector written in parts must first be read.
constexpr int kVectorsPerSector = 2;

struct Stream {
  uint4* data = nullptr;
  int64_t vectors = 0;
  int tail_bytes = 0;  ///< after the last whole vector
  int per_block = 0;
};

struct Streams {
  Stream inputs[kMostInputs];
  Stream output;
};

/// How many of a stream's vectors belong to this block, and where they start.
__device__ int share_of_block(const Stream& stream, uint4*& start) {
  const int64_t first = int64_t{blockIdx.x} * stream.per_block;
  start = stream.data + first;
  return static_cast<int>(max(int64_t{0}, min(stream.vectors - first, int64_t{stream.per_block})));
}

__device__ uint8_t* tail_of(const Stream& stream) {
  const bool mine = blockIdx.x == 0 && static_cast<int>(threadIdx.x) < stream.tail_bytes;
  return mine ? reinterpret_cast<uint8_t*>(stream.data + stream.vectors) + threadIdx.x : nullptr;
}

template <int Inputs, int Loads>
__global__ void stream_kernel(Streams streams, uint32_t* sink) {
  uint4 loaded[Inputs][Loads] = {};
#pragma unroll
  for (int input = 0; input < Inputs; ++input) {
    uint4* start = nullptr;
    const int count = share_of_block(streams.inputs[input], start);
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      const int at = load * blockDim.x + threadIdx.x;
      if (at < count) loaded[input][load] = __ldg(start + at);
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

template <int Loads>
constexpr Variant variant(int threads) {
  return {threads, Loads, {stream_kernel<1, Loads>, stream_kernel<2, Loads>}};
}

const std::array kVariants{variant<1>(128), variant<1>(256), variant<2>(128),
                           variant<2>(256), variant<4>(128), variant<4>(512)};

Stream stream_of(std::span<const Bytes> tensors, size_t index) {
  if (index >= tensors.size()) return {};
  const Bytes tensor = tensors[index];
  return {reinterpret_cast<uint4*>(tensor.data), static_cast<int64_t>(tensor.size / 16),
          static_cast<int>(tensor.size % 16)};
}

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
    int64_t blocks = 1;
    for (const Stream* stream : all) {
      blocks = std::max(blocks, divide_up(stream->vectors, chosen.threads * chosen.loads));
    }
    // Powers of two keep the shares aligned to cache lines.
    for (Stream* stream : all) {
      stream->per_block = kVectorsPerSector;
      while (stream->per_block * blocks < stream->vectors) stream->per_block *= 2;
    }
    const Kernel kernel = chosen.by_inputs[streams.inputs[1].data == nullptr ? 0 : 1];
    kernel<<<static_cast<unsigned>(blocks), chosen.threads, 0, kStream>>>(streams, sink_.get());
    check_launch();
  }
}

}  // namespace kjudge::gpu
