// What softmax needs to know of a column, and how threads and blocks pool what they know.
#pragma once

#include <cooperative_groups.h>

#include <cfloat>

#include "cuda/common/fast_math.cuh"
#include "cuda/common/pack.cuh"

namespace kjudge::kernels {

/// Of each of Width columns: the maximum, and the sum of exp(x - maximum).
///
/// The maximum starts finite, so that a part that is all -inf sums to 0 and not to NaN. A whole
/// column of -inf still ends as 0 * (1 / 0), the NaN that the contract asks for.
template <int Width>
struct alignas(Width == 1 ? 8 : sizeof(Pack<float, Width>)) Summary {
  Pack<float, Width> largest;
  Pack<float, Width> sum;

  __device__ static Summary empty() {
    Summary summary;
#pragma unroll
    for (int i = 0; i < Width; ++i) summary.largest.at[i] = -FLT_MAX, summary.sum.at[i] = 0;
    return summary;
  }

  template <int Rows>
  __device__ void add(const Pack<float, Width> (&values)[Rows]) {
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      const float before = largest.at[i];
#pragma unroll
      for (const auto& row : values) largest.at[i] = fmaxf(largest.at[i], row.at[i]);
      sum.at[i] *= fast_exp(before - largest.at[i]);
#pragma unroll
      for (const auto& row : values) sum.at[i] += fast_exp(row.at[i] - largest.at[i]);
    }
  }

  __device__ void merge(const Summary other) {
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      const float gap = other.largest.at[i] - largest.at[i];
      const float decay = fast_exp(-fabsf(gap));
      sum.at[i] = gap > 0 ? fmaf(sum.at[i], decay, other.sum.at[i])
                          : fmaf(other.sum.at[i], decay, sum.at[i]);
      largest.at[i] = fmaxf(largest.at[i], other.largest.at[i]);
    }
  }
};

/// The threads that share some columns. A thread that is not `active` only keeps the barriers.
struct Team {
  int slice;
  int slices;
  int lanes;  ///< between the team's threads
  bool active;

  /// Merges the team's summaries, four to one and in a fixed order. Every thread of the block calls
  /// this.
  template <int Width>
  __device__ Summary<Width> merge(Summary<Width> mine, Summary<Width>* table) const {
    constexpr int kFanIn = 4;  // tuned on an H100
    if (slices == 1) return mine;
    Summary<Width>* entry = table + threadIdx.x;
    *entry = mine;
    __syncthreads();
#pragma unroll 1
    for (int count = slices; count > 1;) {
      const int kept = (count + kFanIn - 1) / kFanIn;
      if (active && slice < kept) {
#pragma unroll
        for (int k = 1; k < kFanIn; ++k) {
          if (slice + k * kept < count) mine.merge(entry[k * kept * lanes]);
        }
        *entry = mine;
      }
      __syncthreads();
      count = kept;
    }
    return entry[-slice * lanes];
  }
};

/// Each block of a cluster reads the others' tables. Every thread calls this, with its team's
/// summary. The barriers order shared memory alone: a full fence would wait for the results that
/// other blocks are writing.
template <int Width>
__device__ Summary<Width> merge_in_cluster(const Summary<Width>& mine, int parts, const Team& team,
                                           Summary<Width>* table) {
  auto total = Summary<Width>::empty();
#if __CUDA_ARCH__ >= 900
  if (team.slices == 1) table[threadIdx.x] = mine;  // otherwise Team::merge left it there
#if CUDART_VERSION >= 12080
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;"
      "barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::
          : "memory");
#else
  cooperative_groups::this_cluster().sync();
#endif
  Summary<Width>* entry = table + (threadIdx.x - team.slice * team.lanes);
#pragma unroll 2
  for (int part = team.slice; team.active && part < parts; part += team.slices)
    total.merge(*cooperative_groups::this_cluster().map_shared_rank(entry, part));
  // No block may reuse its table, or exit, while another still reads it.
  __syncthreads();
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
#endif
  return team.merge(total, table);
}

}  // namespace kjudge::kernels
