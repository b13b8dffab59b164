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

  /// Waits for first[i * stride] wherever seen[i] is kEmpty. All those that are missing are polled
  /// together, so that the wait ends one trip to L2 after the last is posted.
  template <int Count>
  __device__ static void await_all(Word (&seen)[Count], Mailbox* first, int stride) {
    for (int polls = 0; polls < kMostPolls; ++polls) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (seen[i] == kEmpty) seen[i] = first[i * stride].peek();
      }
      bool missing = false;
#pragma unroll
      for (const Word one : seen) missing |= one == kEmpty;
      if (!missing) return;
    }
    __trap();
  }

 private:
  __device__ auto atomic() { return cuda::atomic_ref<Word, cuda::thread_scope_device>(word); }
};

}  // namespace kjudge::kernels
