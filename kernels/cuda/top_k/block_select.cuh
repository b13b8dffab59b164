// How one block finds and sorts the largest of some entries.
//
// `Candidates` below is a function that calls its argument for each of this thread's entries. All
// the threads of the block call everything here together.
#pragma once

#include "cuda/common/pack.cuh"
#include "cuda/top_k/entry.cuh"

namespace kjudge::kernels::select {

/// What is known of the k-th largest entry: its leading bits, with `unknown` zeros after them.
struct Cutoff {
  Entry floor;
  int unknown;
  int above;     ///< entries whose leading bits are larger
  int reaching;  ///< entries at or above the floor
};

__device__ inline Cutoff no_cutoff(int entries) { return {0, 64, 0, entries}; }

/// Radix select. Each pass counts the entries that are still tied by their next eight bits, and so
/// learns those bits of the k-th largest. It stops once at most `most` entries reach the floor.
template <class Candidates>
__device__ Cutoff raise_cutoff(Cutoff cutoff, Candidates candidates, int k, int most) {
  constexpr int kDigitBits = 8;
  constexpr int kDigits = 1 << kDigitBits;
  constexpr int kPerLane = kDigits / kWarp;
  __shared__ int counts[kDigits];
  __shared__ Cutoff next;
  while (cutoff.reaching > most && cutoff.unknown > 0) {
    const int shift = cutoff.unknown - kDigitBits;
    for (int digit = threadIdx.x; digit < kDigits; digit += blockDim.x) counts[digit] = 0;
    __syncthreads();
    candidates([&](Entry entry) {
      const Entry digit = (entry ^ cutoff.floor) >> shift;
      if (digit < kDigits) atomicAdd(counts + digit, 1);
    });
    __syncthreads();
    if (threadIdx.x < kWarp) {  // walks down the digits, until the count passes k
      const int top = kDigits - 1 - threadIdx.x * kPerLane;
      int mine[kPerLane];
      int total = 0;
#pragma unroll
      for (int i = 0; i < kPerLane; ++i) total += mine[i] = counts[top - i];
      int above = cutoff.above + sum_of_earlier_lanes(total);
#pragma unroll
      for (int i = 0; i < kPerLane; ++i) {
        if (above < k && above + mine[i] >= k)
          next = {cutoff.floor | Entry(top - i) << shift, shift, above, above + mine[i]};
        above += mine[i];
      }
    }
    __syncthreads();
    cutoff = next;
  }
  return cutoff;
}

/// Lists the entries at or above `floor`, in no fixed order, as far as there is room. Returns how
/// many there are.
template <class Candidates>
__device__ int gather(Candidates candidates, Entry floor, Entry* list, int room) {
  __shared__ int count;
  __syncthreads();  // every thread has read the last call's count
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  candidates([&](Entry entry) {
    if (entry < floor) return;
    const int at = atomicAdd(&count, 1);
    if (at < room) list[at] = entry;
  });
  __syncthreads();
  return count;
}

/// A bitonic sort, largest first. `count` is a power of two, and at least a warp.
__device__ inline void sort_entries(Entry* entries, int count) {
  for (int run = kWarp; run <= count; run *= 2) {
    for (int stride = run / 2; stride >= kWarp; stride /= 2) {
      __syncthreads();
      for (int pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
        const int at = 2 * pair - (pair & (stride - 1));
        const Entry first = entries[at];
        const Entry second = entries[at + stride];
        if ((first < second) == ((at & run) == 0))
          entries[at] = second, entries[at + stride] = first;
      }
    }
    __syncthreads();
    // Partners less than a warp apart meet by shuffles, which need no barrier.
    for (int at = threadIdx.x; at < count; at += blockDim.x) {
      Entry mine = entries[at];
      const auto merge = [&](int length) {
#pragma unroll
        for (int stride = kWarp / 2; stride > 0; stride /= 2) {
          if (stride >= length) continue;
          const Entry other = __shfl_xor_sync(kAllLanes, mine, stride);
          const bool keeps_larger = ((at & stride) == 0) == ((at & length) == 0);
          if ((other > mine) == keeps_larger) mine = other;
        }
      };
      if (run == kWarp) {
#pragma unroll
        for (int length = 2; length < kWarp; length *= 2) merge(length);
      }
      merge(run);
      entries[at] = mine;
    }
  }
  __syncthreads();
}

}  // namespace kjudge::kernels::select
