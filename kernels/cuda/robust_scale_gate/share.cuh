// One thread's part of the gate's input, and the passes over it.
#pragma once

#include <cuda_pipeline.h>

#include "cuda/common/pack.cuh"
#include "cuda/robust_scale_gate/plan.hpp"

namespace kjudge::kernels::gate {

/// One thread's part of x: a 16-byte vector per round. Block 0's threads also take one leftover
/// element each. A thread reads back from the cache only what it put there itself.
///
/// A pass calls use(round, vector) for each vector, and with the whole warp, after() for each
/// round.
template <class T>
class Share {
 public:
  struct Nothing {
    __device__ void operator()() const {}
  };

  __device__ Share(const T* x, int64_t n, const GatePlan& plan, uint4* cache)
      : x_(x), n_(n), plan_(plan), cache_(cache + threadIdx.x), rounds_(plan.rounds) {
    if (rounds_ > 0 && first_of(rounds_ - 1) + kWidth > n) --rounds_;
  }

  /// Blocks and threads change places from round to round, so that a period in x does not keep
  /// bringing a bracket's values to the same lists.
  __device__ int64_t first_of(uint32_t round) const {
    const uint32_t turned = blockIdx.x + __umulhi(round * 0x9E3779B9U, gridDim.x);
    const uint32_t block = min(turned, turned - gridDim.x);
    const uint32_t place = block * kThreads + (threadIdx.x ^ (round * 0x165U % kThreads));
    return (uint64_t{round} * static_cast<uint32_t>(plan_.threads()) + place) * kWidth;
  }
  __device__ int64_t loose() const { return n_ / kWidth * kWidth + threadIdx.x; }
  __device__ bool has_loose() const { return blockIdx.x == 0 && loose() < n_; }
  __device__ float loose_value() const { return x_[loose()]; }

  /// One element from anywhere in x, drawn independently of every other thread's.
  __device__ float sample() const {
    const T* from = x_ + __umul64hi(mix(0, blockIdx.x * kThreads + threadIdx.x), n_);
    return same_bits<T>(__ldcg(reinterpret_cast<const Bits<sizeof(T)>*>(from)));
  }

  __device__ void start_caching(int begin, int end) const {
#pragma unroll 1
    for (int round = begin; round < min(end, rounds_); ++round)
      __pipeline_memcpy_async(cache_ + round * kThreads, x_ + first_of(round), kVectorBytes);
    __pipeline_commit();
  }
  /// Brings the first uncached rounds to L2.
  __device__ void prefetch(int rounds) const {
#pragma unroll 1
    for (int round = plan_.cached_rounds; round < min(plan_.cached_rounds + rounds, rounds_);
         ++round)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(x_ + first_of(round)));
  }
  __device__ void finish_caching() const { __pipeline_wait_prior(0); }

  template <class Use>
  __device__ void read_and_cache(Use use) const {
    stream<false>(0, Nothing(), [&](int round, const Vector<T>& vector) {
      if (round < plan_.cached_rounds) store(cache_ + round * kThreads, vector);
      use(round, vector);
    });
  }

  template <class Use, class After = Nothing>
  __device__ void read_cached(Use use, After after = {}) const {
#pragma unroll 1
    for (int round = 0; round < plan_.cached_rounds; ++round) {
      if (round < rounds_) use(round, load<Vector<T>>(cache_ + round * kThreads));
      after();
    }
  }

  template <class Use, class After = Nothing>
  __device__ void read_uncached(Use use, After after = {}) const {
    stream<false>(plan_.cached_rounds, after, use);
  }

  /// Runs backwards, since the end of x is what L2 still holds.
  template <class Use>
  __device__ void read_warm(Use use) const {
    stream<true>(plan_.first_warm_round(), Nothing(), use);
  }

 private:
  static constexpr int kThreads = GatePlan::kThreads;
  static constexpr int kWidth = kPerVector<T>;
  /// With one block per multiprocessor, this many loads per thread keep memory busy. Tuned on an
  /// H100.
  static constexpr int kLoads = 4;

  template <bool Backwards, class After, class Use>
  __device__ void stream(int begin, After after, Use use) const {
    const auto round_of = [&](int step) {
      return Backwards ? plan_.rounds - 1 - step : begin + step;
    };
    const auto has = [&](int step) {
      return static_cast<unsigned>(round_of(step) - begin) < max(rounds_ - begin, 0);
    };
#pragma unroll 1
    for (int done = 0; done < plan_.rounds - begin; done += kLoads) {
      Vector<T> held[kLoads];
      const auto fetch = [&](auto load) {
#pragma unroll
        for (int k = 0; k < kLoads; ++k) {
          if (has(done + k)) held[k] = load(x_ + first_of(round_of(done + k)));
        }
      };
      if (!Backwards && plan_.cold_rounds > 0 && begin + done < plan_.first_warm_round()) {
        fetch([](const T* from) { return load_and_evict<Vector<T>>(from); });
      } else {
        fetch([](const T* from) { return load_once<Vector<T>>(from); });
      }
#pragma unroll
      for (int k = 0; k < kLoads; ++k) {
        if (has(done + k)) use(round_of(done + k), held[k]);
        after();
      }
    }
  }

  const T* x_;
  int64_t n_;
  const GatePlan& plan_;
  uint4* cache_;
  int rounds_;  ///< this thread's, which may lack the plan's last
};

}  // namespace kjudge::kernels::gate
