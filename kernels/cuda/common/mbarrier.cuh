// Barriers in shared memory, and the ring of buffers that a producer and its consumers share.
#pragma once

#include "cuda/common/pack.cuh"

namespace kjudge::kernels {

/// A phase ends when all arrivals have come and all announced bytes have landed. The next phase
/// then starts by itself, so a waiter names the one it means by its parity.
class MBarrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  /// One arrival for a whole warp, all of whose lanes call.
  __device__ void arrive_as_warp() {
    asm volatile(
        "{ .reg .pred p; elect.sync _|p, 0xffffffff; @p mbarrier.arrive.shared::cta.b64 _, [%0]; "
        "}" ::"r"(address())
        : "memory");
  }

  /// Arrives, and keeps the phase open until the copy engine has delivered this many bytes.
  __device__ void arrive_and_expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  /// Arrives at this barrier's twin in the given block of the cluster.
  __device__ void arrive_in_block(int rank) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(rank)
        : "memory");
  }

  /// Gives up after kMostTries, so that a mistake in a pipeline is an error and not a hung GPU. It
  /// stops the kernel by a store beyond shared memory: a `trap` would make ptxas ignore the
  /// registers that claim_registers adds, and spill.
  __device__ void wait(int parity) {
    if (try_wait(parity)) return;
#pragma unroll 1
    for (int tries = 0; tries < kMostTries; ++tries) {
      if (try_wait(parity)) return;
    }
    asm volatile("st.shared.u32 [%0], 0;" ::"r"(kBeyondSharedMemory));
  }

  __device__ uint32_t address() const { return shared_address(&state_); }

 private:
  /// A try sleeps for a while before it fails, so this is seconds. Real waits are microseconds.
  static constexpr int kMostTries = 1 << 26;
  static constexpr uint32_t kBeyondSharedMemory = 1 << 23;

  __device__ bool try_wait(int parity) {
    uint32_t done;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
        "  selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(address()), "r"(parity)
        : "memory");
    return done != 0;
  }

  uint64_t state_;
};

/// Follows the calls of `init`, so that the copy engine and the cluster see their effect.
__device__ inline void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// A place in a ring of stages. The producer and each consumer keep their own.
struct Cursor {
  int stage = 0;
  int lap = 0;  ///< its parity only

  __device__ void advance(int stages) {
    if (++stage == stages) stage = 0, lap ^= 1;
  }
};

/// The two barriers of each stage: `full` ends a phase when the stage's data has landed, and
/// `empty` when every consumer has finished with it.
template <int MostStages>
struct Ring {
  MBarrier full[MostStages];
  MBarrier empty[MostStages];

  __device__ void init(int consumers) {
    for (int stage = 0; stage < MostStages; ++stage) {
      full[stage].init(1);
      empty[stage].init(consumers);
    }
  }

  /// Waits until the last lap's data is used up, and returns the barrier for copies of `bytes` in
  /// all. A new barrier counts the phase before its first as over, so the first lap does not wait.
  __device__ MBarrier& refill(Cursor at, int bytes) {
    wait_until_empty(at);
    full[at.stage].arrive_and_expect(bytes);
    return full[at.stage];
  }

  __device__ void wait_until_empty(Cursor at) { empty[at.stage].wait(at.lap ^ 1); }
  __device__ void wait_until_full(Cursor at) { full[at.stage].wait(at.lap); }
};

}  // namespace kjudge::kernels
