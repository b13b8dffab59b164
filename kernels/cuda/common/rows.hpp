// How rows of any length are staged in shared memory, and walked there.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

/// A staged run may begin anywhere in its first line, and its last vector comes whole.
inline constexpr int kStagingSlack = 2 * kLineBytes;

/// A row as aligned vectors, with a few loose elements before and after them.
struct RowCut {
  int head;
  int vectors;
  int loose;  ///< at both ends together; fewer than a warp has lanes
  int body;   ///< elements in the vectors

  KJ_PORTABLE constexpr int loose_at(int which) const {
    return which < head ? which : which + body;
  }
};

KJ_PORTABLE constexpr RowCut cut_row(uint32_t address, int length, int element_bytes) {
  const int to_edge = static_cast<int>(-address % kVectorBytes) / element_bytes;
  const int head = to_edge < length ? to_edge : length;
  const auto vectors =
      static_cast<int>(static_cast<uint32_t>((length - head) * element_bytes) / kVectorBytes);
  const int body = vectors * (kVectorBytes / element_bytes);
  return {head, vectors, length - body, body};
}

/// A block stages `rows` rows, and `lanes` neighbouring threads walk each of them.
struct StagedRows {
  static constexpr int kMostThreads = 256;

  int threads = 0;
  int lanes = 1;  ///< a power of two within a warp, or else the whole block
  int rows = 1;
};

}  // namespace kjudge::kernels
