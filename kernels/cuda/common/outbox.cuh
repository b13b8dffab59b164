// A warp's way to write results: it puts 16 x 64 halves into a panel in shared memory, and the copy
// engine takes them from there while the warp goes on.
#pragma once

#include "cuda/common/fragment.cuh"
#include "cuda/common/tensor_copy.cuh"

namespace kjudge::kernels {

/// A lane's part of 16 x 64 halves.
struct HalfPanel {
  static constexpr int kOperands = kPanelColumns / kMmaDepth;
  Operand at[kOperands];
};

/// Rounds the columns from 64 * panel on.
template <class T, int Columns>
__device__ HalfPanel round_panel(const Fragment<Columns>& sums, int panel) {
  HalfPanel halves;
#pragma unroll
  for (int i = 0; i < halves.kOperands; ++i)
    halves.at[i] = to_operand<T>(sums, panel * halves.kOperands + i);
  return halves;
}

/// With two panels, one is filled while the other is sent. The whole warp makes every call.
template <int Panels = 2>
class Outbox {
 public:
  /// `memory` has the outboxes of all warps, one after another.
  __device__ Outbox(uint32_t memory, int warp) : first_(memory + warp * Panels * kPanelBytes) {}

  __device__ void fill(const HalfPanel& halves) {
    turn_ ^= Panels - 1;
    wait_for_copies<Panels - 1>();  // an earlier copy may still be reading this panel
#pragma unroll
    for (int i = 0; i < halves.kOperands; ++i) {
      const uint32_t(&pairs)[4] = halves.at[i].pairs;
      asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                       address(lane_index() % 16, i * kMmaDepth + lane_index() / 16 * 8)),
                   "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                   : "memory");
    }
    __syncwarp();
  }

  /// Starts to copy what was last filled. `map` describes panels of 16 rows.
  __device__ void send(const CUtensorMap& map, Corner to) const {
    // Without this fence, the copy engine might not see what the lanes have stored.
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    if (!is_elected_lane()) return;
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
        "cp.async.bulk.commit_group;" ::"l"(&map),
        "r"(to.column), "r"(to.row), "r"(to.matrix), "r"(address(0, 0))
        : "memory");
  }

  /// One element of what was last filled, for an output that the copy engine cannot address.
  __device__ uint16_t bits(int row, int column) const {
    uint16_t value;
    asm volatile("ld.shared.u16 %0, [%1];" : "=h"(value) : "r"(address(row, column)));
    return value;
  }

  /// Waits until at most `Pending` copies still read shared memory. None may when the block ends.
  template <int Pending = 0>
  __device__ void wait_for_copies() const {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
    __syncwarp();
  }

 private:
  static_assert(Panels == 1 || Panels == 2);
  static constexpr int kPanelBytes = kFragmentRows * kPanelRowBytes;

  __device__ uint32_t address(int row, int column) const {
    return first_ + turn_ * kPanelBytes + panel_offset(row, column);
  }

  uint32_t first_;
  int turn_ = 0;
};

}  // namespace kjudge::kernels
