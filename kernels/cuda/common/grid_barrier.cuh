// A barrier for all the threads of a grid, in two halves, so that work can hide its cost.
#pragma once

#include <cooperative_groups.h>

namespace kjudge::kernels {

/// The launch is cooperative, or else it is one cluster, which has a faster barrier in hardware.
/// Every thread makes the same calls.
class GridBarrier {
 public:
  __device__ explicit GridBarrier(bool one_cluster) : one_cluster_(one_cluster) {}

  __device__ void arrive() {
    pending_ = true;
#if __CUDA_ARCH__ >= 900
    if (one_cluster_) return cooperative_groups::this_cluster().barrier_arrive(), void();
#endif
#if CUDART_VERSION >= 12040
    token_ = cooperative_groups::this_grid().barrier_arrive();
#endif
  }

  /// Does nothing unless `arrive` came before.
  __device__ void wait() {
    if (!pending_) return;
    pending_ = false;
#if __CUDA_ARCH__ >= 900
    if (one_cluster_) return cooperative_groups::this_cluster().barrier_wait();
#endif
#if CUDART_VERSION >= 12040
    cooperative_groups::this_grid().barrier_wait(std::move(token_));
#else
    cooperative_groups::this_grid().sync();
#endif
  }

 private:
  bool one_cluster_;
  bool pending_ = false;
  unsigned token_ = 0;
};

}  // namespace kjudge::kernels
