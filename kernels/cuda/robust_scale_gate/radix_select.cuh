// Exact selection of three pairs of ranks by a whole grid, one digit of the key at a time.
//
// For each digit, every block counts its keys that match what is known of each rank so far, and
// adds those counts to a histogram in global memory. After a grid barrier every block scans that
// histogram for itself, which is cheaper than a second barrier to pass on one block's answer.
#pragma once

#include <type_traits>

#include "cuda/common/grid_barrier.cuh"
#include "cuda/common/warp.cuh"

namespace kjudge::kernels {

/// Floats order as these keys do, with NaNs beyond the infinities at both ends.
__device__ inline uint32_t key_of(float value) {
  const int bits = __float_as_int(value);
  return static_cast<uint32_t>(bits) ^ (static_cast<uint32_t>(bits >> 31) | 0x80000000U);
}

__device__ inline float value_of(uint32_t key) {
  return __uint_as_float(key >> 31 == 0 ? ~key : key ^ 0x80000000U);
}

/// One object serves a block, in shared memory. All the block's threads call `run` together, and
/// every block comes to the same answer. Two digits are enough for values that were float16 or
/// bfloat16, and float32 needs three.
template <int Threads, class Count, int Digits>
class RadixSelect {
  static constexpr int kPairs = 3;
  /// The first digit is the sign, the exponent and three bits of the fraction. The later ones give
  /// a histogram one bin per thread, and three digits cover a float: reasoned, not measured.
  static constexpr int kFirstBits = 12;
  static constexpr int kLaterBits = 10;
  /// Each rank has a slot: a histogram of its next digit. Ranks whose keys agree so far all use the
  /// first one's.
  static constexpr int kSlotBins = 1 << kLaterBits;
  static constexpr int kBins = 2 * kPairs * kSlotBins;

 public:
  static constexpr int kRanks = 2 * kPairs;

  /// In global memory, and zero at first.
  struct alignas(16) Histograms {
    Count bins[Digits][kBins];
  };

  /// each_value(first time, visit) calls visit(value, how often it occurs) on this block's values.
  /// rank_of(i) gives the ranks, from 0 and in ascending order; those of a pair are equal or
  /// neighbours. It is asked after a barrier, so it may depend on what all blocks did before.
  template <class RankOf, class EachValue>
  __device__ void run(Histograms* histograms, GridBarrier& barrier, RankOf rank_of,
                      EachValue each_value) {
    __syncthreads();  // an earlier answer may still be in use
#pragma unroll
    for (int first = 0; first < kBins; first += Threads) counts_[first + threadIdx.x] = 0;
    if (threadIdx.x < kRanks) key_[0][threadIdx.x] = 0;
    if (threadIdx.x == 0) all_finite_ = true, found_ = 0;
    __syncthreads();
    each_value(std::true_type(), [&](float value, uint32_t times) {
      atomicAdd(&counts_[key_of(value) >> shift_of(0)], times);
    });
    barrier.wait();  // for the zeros
#pragma unroll 1
    for (int digit = 0;;) {
      pool_counts(digit, histograms->bins[digit]);
      barrier.arrive();
      barrier.wait();
      const int i = Threads - 1 - threadIdx.x;  // the last threads have no bins to read
      if (digit == 0 && i < kRanks) rank_[0][i] = static_cast<Count>(rank_of(i));
      settle(digit, histograms->bins[digit]);
      if (++digit == Digits || !all_found() || !all_finite()) return;
      count_matches(digit, each_value);
    }
  }

  /// Only if all values were finite and all ranks were found.
  __device__ float value(int i) const {
    constexpr uint32_t kKnown = ~0U << shift_of(Digits - 1);
    return __uint_as_float(__float_as_uint(value_of(key_[Digits][i])) & kKnown);
  }
  __device__ bool all_finite() const { return all_finite_; }
  /// False if a rank lay outside the values.
  __device__ bool all_found() const { return found_ == (1U << kRanks) - 1; }

 private:
  /// The least power of two that meets the assertion below: reasoned, not measured.
  static constexpr int kBinsPerThread = 8;
  static constexpr int kBinsPerWarp = kBinsPerThread * kWarp;
  static_assert(Threads == kSlotBins && kBinsPerThread * (Threads - kWarp) >= kBins);

  __host__ __device__ static constexpr int shift_of(int digit) {
    return 32 - kFirstBits - digit * kLaterBits;
  }

  /// The last digit of a half ends in zeros, which would put all its bins in a few banks. This is
  /// its own inverse.
  __device__ static uint32_t spread(uint32_t bin) {
    return Digits == 2 ? bin ^ bin / kWarp % kWarp : bin;
  }

  /// No value lies between the ranks of a pair, so one range of keys catches the matches of both.
  template <class EachValue>
  __device__ void count_matches(int digit, EachValue each_value) {
    const int shift = shift_of(digit);
    const uint32_t unknown = (kSlotBins << shift) - 1;
    uint32_t least[kPairs];
    uint32_t reach[kPairs];
#pragma unroll
    for (int pair = 0; pair < kPairs; ++pair) {
      least[pair] = key_[digit][2 * pair];
      reach[pair] = (key_[digit][2 * pair + 1] | unknown) - least[pair];
    }
    each_value(std::false_type(), [&](float value, uint32_t times) {
      const uint32_t key = key_of(value);
      const bool in_first = key - least[0] <= reach[0];
      const bool in_second = key - least[1] <= reach[1];
      if (!(in_first | in_second | (key - least[2] <= reach[2]))) return;
      const uint32_t beyond = key - (in_first ? least[0] : in_second ? least[1] : least[2]);
      const int slot = (in_first ? 0 : in_second ? 2 : 4) + (beyond > unknown);
      atomicAdd(&counts_[spread(slot * kSlotBins + (key >> shift) % kSlotBins)], times);
    });
  }

  // Not inlined, or the compiler spills registers to hold their constants across the digits.
  __device__ __noinline__ void pool_counts(int digit, Count* histogram) {
    __builtin_assume(__isShared(this));
    __builtin_assume(__isGlobal(histogram));
    __syncthreads();
    uint32_t* mine = counts_ + (digit == 0 ? threadIdx.x : spread(threadIdx.x));
    uint32_t counts[kBins / Threads];
#pragma unroll
    for (int k = 0; k < kBins / Threads; ++k) counts[k] = mine[k * Threads];
#pragma unroll
    for (int k = 0; k < kBins / Threads; ++k) {
      mine[k * Threads] = 0;
      if (counts[k] != 0) atomicAdd(histogram + threadIdx.x + k * Threads, Count{counts[k]});
    }
  }

  /// Appends to each rank's key the digit that holds that rank. Each warp sums its own bins, and
  /// only one whose bins hold a rank looks closer.
  __device__ __noinline__ void settle(int digit, const Count* histogram) {
    __builtin_assume(__isShared(this));
    const int lane = threadIdx.x % kWarp;
    const int warp = threadIdx.x / kWarp;
    const int bits = digit == 0 ? kFirstBits : kLaterBits;
    const int first_bin = threadIdx.x * kBinsPerThread;
    const int slot = first_bin >> bits;
    const int lanes_rank = min(lane, kRanks - 1);
    const int lanes_slot = __ffs(__match_any_sync(kAllLanes, key_[digit][lanes_rank])) - 1;
    const bool ours = lane < kRanks && lanes_slot == slot;

    alignas(16) Count counts[kBinsPerThread] = {};
    if (__any_sync(kAllLanes, ours)) {
#pragma unroll
      for (int i = 0; i < static_cast<int>(sizeof(counts) / sizeof(uint4)); ++i) {
        reinterpret_cast<uint4*>(counts)[i] =
            __ldcg(reinterpret_cast<const uint4*>(histogram + first_bin) + i);
      }
    }
    Count mine = 0;
#pragma unroll
    for (const Count count : counts) mine += count;
    // Eight bins at either end have the exponent of infinities and NaNs.
    const bool at_end = first_bin == 0 || first_bin == (1 << kFirstBits) - kBinsPerThread;
    if (digit == 0 && at_end && mine != 0) all_finite_ = false;
    const Count total = warp_sum(mine);
    if (lane == 0) by_warp_[warp] = total;
    __syncthreads();

    const bool earlier = lane < warp && lane * kBinsPerWarp >> bits == slot;
    // A rank that lies before the bins in question wraps around, and so is large.
    const Count in_warp = rank_[digit][lanes_rank] - warp_sum(earlier ? by_warp_[lane] : 0);
    if (uint32_t held = __ballot_sync(kAllLanes, ours && in_warp < total); held != 0) {
      if (digit == 0 && lane == 0) atomicOr(&found_, held);
      const Count before = sum_of_earlier_lanes(mine);
#pragma unroll 1
      for (; held != 0; held &= held - 1) {
        const int i = __ffs(held) - 1;
        const Count rank = __shfl_sync(kAllLanes, in_warp, i) - before;
        if (rank < mine) append_digit(digit, i, first_bin - (slot << bits), counts, rank);
      }
    }
    __syncthreads();
  }

  __device__ void append_digit(int digit, int i, uint32_t bin,
                               const Count (&counts)[kBinsPerThread], Count rank) {
    bool found = false;
#pragma unroll
    for (int k = 0; k < kBinsPerThread - 1; ++k) {
      found = found || rank < counts[k];
      if (!found) rank -= counts[k], ++bin;
    }
    rank_[digit + 1][i] = rank;
    key_[digit + 1][i] = key_[digit][i] | bin << shift_of(digit);
  }

  uint32_t counts_[kBins];
  Count by_warp_[Threads / kWarp];
  // By how many digits are known:
  uint32_t key_[Digits + 1][kRanks];  ///< those digits, and then zeros
  Count rank_[Digits + 1][kRanks];    ///< among the keys that begin with those digits
  uint32_t found_;
  bool all_finite_;
};

}  // namespace kjudge::kernels
