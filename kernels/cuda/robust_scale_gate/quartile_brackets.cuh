// Brackets each quartile from a sample, at the cost of one grid barrier.
//
// Each block sorts a random sample of its own, and votes with that sample's quartiles. A vote is as
// likely to fall below the true quartile as above it, so the votes some places to either side of
// the middle one enclose it, whatever the distribution. The edges are values of the tensor, which
// is what lets the sieve count ties.
#pragma once

#include "cuda/robust_scale_gate/plan.hpp"
#include "cuda/robust_scale_gate/radix_select.cuh"

namespace kjudge::kernels {

inline constexpr int kBrackets = 3;
inline constexpr int kEdges = 2 * kBrackets;

/// One block's, as keys. A whole sector, so that memory need not be read to complete it.
struct alignas(32) Vote {
  uint32_t quartiles[8];
};

/// A bitonic sort of one key per thread. `scratch` has two words per thread.
__device__ inline uint32_t sort_in_block(uint32_t key, uint32_t* scratch) {
  uint32_t side = 0;  // exchanges use each half of the scratch in turn, and so need one barrier
#pragma unroll 1
  for (uint32_t size = 2; size <= GatePlan::kThreads; size *= 2) {
    // Bit b says whether this thread keeps the larger key when it meets the thread 2^b away.
    const uint32_t larger = (threadIdx.x & size) == 0 ? threadIdx.x : ~threadIdx.x;
    const auto meet = [&](uint32_t step, uint32_t other) {
      key = (larger & step) != 0 ? max(key, other) : min(key, other);
    };
#pragma unroll 1
    for (uint32_t step = size / 2; step >= kWarp; step /= 2, side ^= GatePlan::kThreads) {
      scratch[side + threadIdx.x] = key;
      __syncthreads();
      meet(step, scratch[side + (threadIdx.x ^ step)]);
    }
#pragma unroll
    for (uint32_t step = kWarp / 2; step > 0; step /= 2) {
      if (step < size) meet(step, __shfl_xor_sync(kAllLanes, key, step));
    }
  }
  return key;
}

/// Calls meanwhile() once the whole block has its sample.
template <class Meanwhile>
__device__ void cast_vote(float sample, uint32_t* scratch, Vote* votes, Meanwhile meanwhile) {
  constexpr int kQuarter = GatePlan::kThreads / 4;
  __shared__ uint32_t quarters[4];
  scratch[threadIdx.x] = key_of(sample);  // which holds the barrier until the sample has come
  __syncthreads();
  meanwhile();
  const uint32_t key = sort_in_block(key_of(sample), scratch);
  if (threadIdx.x % kQuarter == kQuarter - 1) quarters[threadIdx.x / kQuarter] = key;
  __syncthreads();
  if (threadIdx.x < 8) votes[blockIdx.x].quartiles[threadIdx.x] = quarters[threadIdx.x % 4];
}

/// After a grid barrier. `edges` are keys, in shared memory. Brackets may overlap.
__device__ inline void count_votes(const GatePlan& plan, const Vote* votes, uint32_t* scratch,
                                   uint32_t (&edges)[kEdges]) {
  constexpr int kSeats = GatePlan::kMostBlocks;
  static_assert(kBrackets * kSeats <= GatePlan::kThreads);
  const int bracket = threadIdx.x / kSeats;
  const int block = threadIdx.x % kSeats;
  const bool voted = bracket < kBrackets && block < plan.blocks;
  const uint32_t mine = voted ? __ldcg(&votes[block].quartiles[bracket]) : ~0U;
  scratch[threadIdx.x] = mine;
  if (threadIdx.x < kEdges) edges[threadIdx.x] = 0;
  __syncthreads();
  if (voted) {
    int below = 0;
#pragma unroll 4
    for (int other = 0; other < plan.blocks; other += 4) {
      const uint4 keys = *reinterpret_cast<const uint4*>(scratch + bracket * kSeats + other);
      below += (keys.x < mine) + (keys.y < mine) + (keys.z < mine) + (keys.w < mine);
    }
    // The vote in place p is the greatest that has at most p below it.
    const bool may_open = below <= plan.outer_votes;
    const bool may_close = below < plan.blocks - plan.outer_votes;
    if (may_open) atomicMax(&edges[2 * bracket], mine);
    if (may_close) atomicMax(&edges[2 * bracket + 1], mine);
  }
  __syncthreads();
}

}  // namespace kjudge::kernels
