// Exact selection of six ranks by a whole cooperative grid, one digit of the key at a time.
//
// For each digit, every block counts its keys that match what is known of each rank so far, and
// adds those counts to a histogram in global memory. After a grid barrier every block scans that
// histogram for itself, which is cheaper than a second barrier to pass on one block's answer.
#pragma once

#include <cooperative_groups.h>

#include <cub/block/block_scan.cuh>

namespace kjudge::kernels {

/// Floats order as these keys do, with NaNs beyond the infinities at both ends.
__device__ inline uint32_t key_of(float value) {
  const int bits = __float_as_int(value);
  return static_cast<uint32_t>(bits) ^ (static_cast<uint32_t>(bits >> 31) | 0x80000000U);
}

__device__ inline float value_of(uint32_t key) {
  return __uint_as_float(key ^ (static_cast<uint32_t>(~static_cast<int>(key) >> 31) | 0x80000000U));
}

/// Count holds the number of all keys: uint32_t or unsigned long long. One object serves a block,
/// in shared memory, and all the block's threads call each method together.
template <class Count, int Threads>
class RadixSelect {
 public:
  static constexpr int kRanks = 6;
  /// The first digit is the sign, the exponent and three bits of the fraction.
  static constexpr int kFirstBits = 12;
  static constexpr int kLaterBits = 10;
  static constexpr int kFirstBins = 1 << kFirstBits;
  static constexpr int kLaterBins = 1 << kLaterBits;
  static constexpr int kMostBins = kRanks * kLaterBins;
  /// The three digits' histograms, one after the other.
  static constexpr int kGlobalBins = kFirstBins + 2 * kMostBins;

  /// `rank_of(i)` gives the ranks, from 0 and in ascending order. `each_key(first, visit)` calls
  /// visit on each of this block's keys, once per digit.
  template <class RankOf, class EachKey>
  __device__ void run(Count* histograms, RankOf rank_of, EachKey each_key) {
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    const int thread = threadIdx.x;
    for (int bin = blockIdx.x * Threads + thread; bin < kGlobalBins; bin += gridDim.x * Threads) {
      histograms[bin] = 0;
    }
    for (int bin = thread; bin < kMostBins; bin += Threads) counts_[bin] = 0;
    if (thread < kRanks) {
      rank_[thread] = static_cast<Count>(rank_of(thread));
      key_[thread] = 0;
      slot_of_[thread] = 0;
    }
    if (thread == 0) all_finite_ = true;

    // This barrier keeps the zeros above ahead of every block's counts. Split in two, it costs
    // nothing: the other blocks arrive while this one reads its keys.
    const auto count_first = [&](uint32_t key) {
      atomicAdd(&counts_[key >> (32 - kFirstBits)], 1);
    };
#if CUDART_VERSION >= 12040
    auto token = grid.barrier_arrive();
    each_key(std::true_type(), count_first);
    __syncthreads();
    grid.barrier_wait(std::move(token));
#else
    __syncthreads();
    each_key(std::true_type(), count_first);
    grid.sync();
#endif
    settle_digit<kFirstBits>(grid, histograms, 1);

#pragma unroll
    for (int digit = 0; digit < 2; ++digit) {
      const int shift = digit == 0 ? kLaterBits : 0;
      const int slots = slot_of_[kRanks - 1] + 1;
      if (slots <= kRanks / 2) {  // usual, since the ranks come in neighbouring pairs
        count_matches<kRanks / 2>(shift, each_key);
      } else {
        count_matches<kRanks>(shift, each_key);
      }
      __syncthreads();
      settle_digit<kLaterBits>(grid, histograms + kFirstBins + digit * kMostBins, slots);
    }
  }

  __device__ float value(int index) const { return value_of(key_[index]); }
  __device__ bool all_finite() const { return all_finite_; }

 private:
  static constexpr int kBinsPerThread = 8;
  static_assert(kBinsPerThread * Threads >= kMostBins);
  using Scan = cub::BlockScan<Count, Threads, cub::BLOCK_SCAN_WARP_SCANS>;

  /// Ranks whose keys agree so far share a slot, which is one histogram of the next digit.
  template <int Slots, class EachKey>
  __device__ void count_matches(int shift, EachKey each_key) {
    uint32_t prefixes[Slots];
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) {
      prefixes[slot] = ~0U;  // matches no key
#pragma unroll
      for (int i = 0; i < kRanks; ++i) {
        if (slot_of_[i] == slot) prefixes[slot] = key_[i];
      }
    }
    each_key(std::false_type(), [&](uint32_t key) {
      const uint32_t prefix = key >> (shift + kLaterBits);
      int first_bin = -1;
#pragma unroll
      for (int slot = 0; slot < Slots; ++slot) {
        if (prefix == prefixes[slot]) first_bin = slot * kLaterBins;
      }
      if (first_bin >= 0) atomicAdd(&counts_[first_bin + (key >> shift) % kLaterBins], 1);
    });
  }

  /// Merges the blocks' counts, and appends to each rank's key the digit that holds that rank.
  template <int Bits>
  __device__ void settle_digit(const cooperative_groups::grid_group& grid, Count* histogram,
                               int slots) {
    const int thread = threadIdx.x;
    for (int bin = thread; bin < slots << Bits; bin += Threads) {
      const uint32_t count = counts_[bin];
      if (count != 0) atomicAdd(&histogram[bin], Count{count});
      counts_[bin] = 0;
    }
    grid.sync();

    const int first_bin = thread * kBinsPerThread;
    alignas(16) Count counts[kBinsPerThread] = {};
    if (first_bin < slots << Bits) {
#pragma unroll
      for (int i = 0; i < static_cast<int>(sizeof(counts) / sizeof(uint4)); ++i) {
        reinterpret_cast<uint4*>(counts)[i] =
            __ldcg(reinterpret_cast<uint4*>(histogram + first_bin) + i);
      }
    }
    Count mine = 0;
#pragma unroll
    for (const Count count : counts) mine += count;
    // Eight bins at either end have the exponent of infinities and NaNs.
    const bool at_end = first_bin == 0 || first_bin == kFirstBins - kBinsPerThread;
    if (Bits == kFirstBits && at_end && mine != 0) all_finite_ = false;

    Count before = 0;
    Scan(scan_).ExclusiveSum(mine, before);
    const int slot = first_bin >> Bits;
    const uint32_t first_digit = first_bin % (1 << Bits);
    if (first_digit == 0 && slot < slots) before_slot_[slot] = before;
    __syncthreads();

    if (mine != 0) {
      before -= before_slot_[slot];
      for (int i = 0; i < kRanks; ++i) {
        Count rank = rank_[i] - before;  // wraps around, and so is large, if it lies before us
        if (slot_of_[i] != slot || rank >= mine) continue;
        uint32_t digit = first_digit;
        bool found = false;
#pragma unroll
        for (const Count count : counts) {
          found = found || rank < count;
          if (!found) rank -= count, ++digit;
        }
        next_rank_[i] = rank;
        key_[i] = key_[i] << Bits | digit;
      }
    }
    __syncthreads();
    if (thread < kRanks) {
      rank_[thread] = next_rank_[thread];
      int changes = 0;
#pragma unroll
      for (int i = 1; i < kRanks; ++i) changes += i <= thread && key_[i] != key_[i - 1];
      slot_of_[thread] = changes;
    }
    __syncthreads();
  }

  uint32_t counts_[kMostBins];
  typename Scan::TempStorage scan_;
  uint32_t key_[kRanks];  ///< the digits found so far
  Count rank_[kRanks];    ///< among the keys that begin with those digits
  Count next_rank_[kRanks];
  Count before_slot_[kRanks];
  int slot_of_[kRanks];
  bool all_finite_;
};

}  // namespace kjudge::kernels
