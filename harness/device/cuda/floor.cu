// Each block reads its share of every input and then writes its share of the output, so reads and
// writes mix in the task's own proportion from the first block to the last.
//
// Up to two inputs and one output are each a stream of their own. Any more are laid end to end, as
// one chain of inputs and one of outputs (floor_plan.hpp).
#include "device/cuda/floor.cuh"

#include <algorithm>
#include <array>

namespace kjudge::gpu {
namespace {

constexpr int kMostInputs = 2;
/// Up to here the segments travel as the kernel's parameters, which a cold L2 does not slow. It is
/// twice what a task's contract allows: reasoned, not measured.
constexpr int kMostInlineSegments = 32;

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

/// Unrolled, so that the bytes wait for memory together and not in turn.
__device__ uint32_t fold_tail(const Piece& piece) {
  uint32_t folded = 0;
#pragma unroll
  for (int at = 0; at < kVectorBytes - 1; ++at)
    folded ^= __ldg(reinterpret_cast<const uint8_t*>(piece.data) + min(at, piece.bytes - 1));
  return folded;
}

struct Chains {
  Chain inputs;
  Chain outputs;
  const Segment* table;  ///< in device memory, if there are too many segments for the array
  Segment segments[kMostInlineSegments];
};

template <int Loads, bool Evict, bool Inline>
__global__ void chain_kernel(const __grid_constant__ Chains chains, uint32_t* sink) {
  const Segment* segments = Inline ? chains.segments : chains.table;
  uint4 loaded[Loads] = {};
  Piece read[Loads];
  Piece written[Loads];
  const BlockShare inputs(segments, chains.inputs, blockIdx.x);
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    read[i] = inputs[i * blockDim.x + threadIdx.x];
    const auto* from = reinterpret_cast<const uint4*>(read[i].data);
    if (read[i].bytes == kVectorBytes) loaded[i] = Evict ? __ldcs(from) : __ldg(from);
  }
  // The outputs are looked up while the loads are in flight.
  const BlockShare outputs(segments, chains.outputs, blockIdx.x);
#pragma unroll
  for (int i = 0; i < Loads; ++i) written[i] = outputs[i * blockDim.x + threadIdx.x];
  uint4 value = {};
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    const uint4 part = loaded[i];
    value = {value.x ^ part.x, value.y ^ part.y, value.z ^ part.z, value.w ^ part.w};
    if (read[i].bytes % kVectorBytes != 0) value.x ^= fold_tail(read[i]);
  }
#pragma unroll
  for (const Piece& piece : written) {
    if (piece.bytes == kVectorBytes) {
      __builtin_assume(__isGlobal(piece.data));  // which spares a store to a generic address
      *reinterpret_cast<uint4*>(piece.data) = value;
    } else {
#pragma unroll 1
      for (int at = 0; at < piece.bytes; ++at) piece.data[at] = static_cast<std::byte>(value.x);
    }
  }
  keep(fold(value), sink);
}

using Kernel = void (*)(Streams, uint32_t*);
using ChainKernel = void (*)(Chains, uint32_t*);

struct Variant {
  int threads;
  int loads;
  Kernel by_inputs[kMostInputs];
  ChainKernel inline_chains;
  ChainKernel tabled_chains;

  int64_t block_lines() const { return threads * loads / kVectorsPerLine; }
};

template <int Loads, bool Evict = false>
constexpr Variant variant(int threads) {
  return {threads,
          Loads,
          {stream_kernel<1, Loads, Evict>, stream_kernel<2, Loads, Evict>},
          chain_kernel<Loads, Evict, true>,
          chain_kernel<Loads, Evict, false>};
}

/// Chosen by timing stream_kernel on an H100 80GB HBM3. chain_kernel takes the same, since it moves
/// memory as stream_kernel does with one input: reasoned, not measured.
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

void launch_streams(const Variant& variant, Streams streams, uint32_t* sink) {
  const std::array all{&streams.inputs[0], &streams.inputs[1], &streams.output};
  int64_t longest = 1;
  for (const Stream* stream : all) longest = std::max(longest, lines_of(*stream));
  for (Stream* stream : all)
    stream->lines_per_block = lines_per_block(lines_of(*stream), longest, variant.block_lines());
  const auto blocks = static_cast<unsigned>(divide_up(longest, variant.block_lines()));
  const Kernel kernel = variant.by_inputs[streams.inputs[1].data == nullptr ? 0 : 1];
  kernel<<<blocks, variant.threads, 0, kStream>>>(streams, sink);
}

}  // namespace

int Floor::variants() { return static_cast<int>(kVariants.size()); }

const Segment* Floor::upload(const std::vector<Segment>& segments) {
  if (segments != uploaded_) {
    uploaded_.clear();
    table_ = device_array<Segment>(segments.size());
    check(cudaMemcpy(table_.get(), segments.data(), segments.size() * sizeof(Segment),
                     cudaMemcpyHostToDevice));
    uploaded_ = segments;
  }
  return table_.get();
}

void Floor::run(int variant, std::span<const Bytes> inputs, std::span<const Bytes> outputs) {
  const Variant& chosen = kVariants.at(variant);
  if (inputs.size() <= kMostInputs && outputs.size() <= 1) {
    launch_streams(chosen, {{stream_of(inputs, 0), stream_of(inputs, 1)}, stream_of(outputs, 0)},
                   sink_.get());
  } else {
    const ChainPlan plan = plan_chains(inputs, outputs, chosen.block_lines());
    Chains chains{plan.inputs, plan.outputs, nullptr, {}};
    const bool fits = plan.segments.size() <= kMostInlineSegments;
    if (fits) {
      std::copy(plan.segments.begin(), plan.segments.end(), chains.segments);
    } else {
      chains.table = upload(plan.segments);
    }
    const ChainKernel kernel = fits ? chosen.inline_chains : chosen.tabled_chains;
    kernel<<<static_cast<unsigned>(plan.blocks), chosen.threads, 0, kStream>>>(chains, sink_.get());
  }
  check_launch();
}

}  // namespace kjudge::gpu
