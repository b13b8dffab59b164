// How the floor lays any number of tensors end to end, so that one launch can stream them all.
// This is plain host code as well, so it is tested without a GPU.
#pragma once

#include <kjudge_portable.h>

#include <algorithm>
#include <span>
#include <vector>

#include "device/device.hpp"

namespace kjudge::gpu {

inline constexpr int kVectorBytes = 16;
/// Shares are whole 128-byte lines, so that no two blocks fetch or write parts of one.
inline constexpr int kVectorsPerLine = 8;

/// One tensor's place in a chain.
struct Segment {
  std::byte* data;
  int64_t bytes;
  int64_t first_vector;

  bool operator==(const Segment&) const = default;
};

/// Tensors laid end to end, each starting on a line. They are `count` consecutive segments.
struct Chain {
  int first = 0;
  int count = 0;
  int64_t lines = 0;
  uint64_t lines_per_block = 0;  ///< with 32 bits after the point
};

struct ChainPlan {
  std::vector<Segment> segments;
  Chain inputs;
  Chain outputs;
  int64_t blocks = 0;
};

/// The lines of a stream that each block takes, with 32 bits after the point, if each takes
/// `block_lines` of the longest stream. Rounded up, so that the last block reaches the end.
inline uint64_t lines_per_block(int64_t lines, int64_t longest, int64_t block_lines) {
  const auto scaled = static_cast<__uint128_t>(lines * block_lines) << 32;
  const auto divisor = static_cast<__uint128_t>(longest);
  return static_cast<uint64_t>((scaled + divisor - 1) / divisor);
}

inline Chain append_chain(std::span<const Bytes> tensors, std::vector<Segment>& segments) {
  Chain chain{.first = static_cast<int>(segments.size())};
  for (const Bytes tensor : tensors) {
    if (tensor.size == 0) continue;
    const auto bytes = static_cast<int64_t>(tensor.size);
    segments.push_back({tensor.data, bytes, chain.lines * kVectorsPerLine});
    chain.lines += divide_up(bytes, int64_t{kVectorsPerLine} * kVectorBytes);
    ++chain.count;
  }
  return chain;
}

/// A block takes `block_lines` of the longer chain, and the same fraction of the other. So a small
/// tensor beside a large one costs its own bytes, and nothing in the other blocks.
inline ChainPlan plan_chains(std::span<const Bytes> inputs, std::span<const Bytes> outputs,
                             int64_t block_lines) {
  ChainPlan plan;
  plan.inputs = append_chain(inputs, plan.segments);
  plan.outputs = append_chain(outputs, plan.segments);
  const int64_t longest = std::max({plan.inputs.lines, plan.outputs.lines, int64_t{1}});
  plan.blocks = divide_up(longest, block_lines);
  for (Chain* chain : {&plan.inputs, &plan.outputs})
    chain->lines_per_block = lines_per_block(chain->lines, longest, block_lines);
  return plan;
}

/// The chain's first vector that belongs to this block. The next block's is the end of its share.
KJ_PORTABLE inline int64_t first_vector_of(const Chain& chain, uint32_t block) {
  return static_cast<int64_t>(block * chain.lines_per_block >> 32) * kVectorsPerLine;
}

/// Part of a tensor.
struct Piece {
  std::byte* data = nullptr;
  int bytes = 0;
};

/// The memory of `count` vectors of a chain, from `vector` on. It stops short where a tensor ends.
KJ_PORTABLE inline Piece find_piece(const Segment* segments, const Chain& chain, int64_t vector,
                                    int count) {
  if (count <= 0) return {};
  int at = chain.first;
  for (int left = chain.count; left > 1; left -= left / 2) {
    if (segments[at + left / 2].first_vector <= vector) at += left / 2;
  }
  const int64_t offset = (vector - segments[at].first_vector) * kVectorBytes;
  const int64_t rest = segments[at].bytes - offset;
  if (rest <= 0) return {};
  const int wanted = count * kVectorBytes;
  return {segments[at].data + offset, rest < wanted ? static_cast<int>(rest) : wanted};
}

/// A block's share of a chain. Nearly every share lies within one tensor, and is looked up once.
class BlockShare {
 public:
  KJ_PORTABLE BlockShare(const Segment* segments, const Chain& chain, uint32_t block)
      : segments_(segments),
        chain_(chain),
        first_(first_vector_of(chain, block)),
        count_(static_cast<int>(first_vector_of(chain, block + 1) - first_)),
        opening_(find_piece(segments, chain, first_, count_)) {}

  /// The share's vector number `slot`: a whole one, the shorter rest of a tensor, or nothing.
  KJ_PORTABLE Piece operator[](int slot) const {
    if ((slot + 1) * kVectorBytes <= opening_.bytes)
      return {opening_.data + ptrdiff_t{slot} * kVectorBytes, kVectorBytes};
    return find_piece(segments_, chain_, first_ + slot, slot < count_ ? 1 : 0);
  }

 private:
  const Segment* segments_;
  const Chain& chain_;
  int64_t first_;
  int count_;
  Piece opening_;  ///< as much of the share as lies in its first tensor
};

}  // namespace kjudge::gpu
