// A word in device memory that one block posts and other running blocks wait for.
#pragma once

#include <cstdint>
#include <cuda/atomic>

namespace kjudge::kernels {

/// Holds one or two floats. The word is its own flag, so it needs no fence: all ones means empty.
/// That is a NaN which no arithmetic returns, so post only the results of arithmetic.
template <class Word>
struct Mailbox {
  static constexpr Word kEmpty = ~Word{0};
  /// Seconds' worth. A sender that never comes then fails the launch, and does not hang the GPU.
  static constexpr int kMostPolls = 1 << 25;

  Word word;

  __device__ void clear() { word = kEmpty; }
  __device__ void post(Word value) { atomic().store(value, cuda::memory_order_relaxed); }
  __device__ Word peek() { return atomic().load(cuda::memory_order_relaxed); }

  /// `seen` may be an earlier peek, whose latency other work has hidden.
  __device__ Word await(Word seen = kEmpty) {
    for (int polls = 0; seen == kEmpty; ++polls) {
      if (polls == kMostPolls) __trap();
      seen = peek();
    }
    return seen;
  }

 private:
  __device__ auto atomic() { return cuda::atomic_ref<Word, cuda::thread_scope_device>(word); }
};

}  // namespace kjudge::kernels
