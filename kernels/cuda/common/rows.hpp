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

/// Gives each thread up to `thread_bytes`, in which a row counts `extra_bytes` beyond its elements.
inline StagedRows plan_staged_rows(int64_t row_bytes, int64_t extra_bytes, int thread_bytes) {
  /// Small blocks wait less at their barriers, and enough of them still fit a multiprocessor.
  constexpr int kThreads = 128;
  const int64_t wanted = divide_up(row_bytes, thread_bytes);
  if (wanted > kWarp) {
    const auto threads =
        static_cast<int>(std::min<int64_t>(round_up(wanted, kWarp), StagedRows::kMostThreads));
    return {threads, threads, 1};
  }
  // Rows of a multiple of 2^n vectors begin in the same few banks, unless 2^n lanes share each.
  const int64_t against_conflicts =
      std::min<int64_t>(row_bytes & -row_bytes, kLineBytes) / kVectorBytes;
  const int lanes = power_of_two_for(std::max(wanted, against_conflicts), 1, kWarp);
  // Short shares take several rounds, as near as they can to the bytes that were asked for.
  const int64_t share = row_bytes + extra_bytes;
  const int64_t rounds = std::max<int64_t>((int64_t{thread_bytes} * lanes + share / 2) / share, 1);
  return {kThreads, lanes, static_cast<int>(kThreads / lanes * rounds)};
}

}  // namespace kjudge::kernels
