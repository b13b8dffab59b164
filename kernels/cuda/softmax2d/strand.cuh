// One thread's share of a stack of softmax2d: how it comes to shared memory, and how it leaves.
#pragma once

#include <cuda_pipeline.h>

#include "cuda/common/divider.hpp"
#include "cuda/common/pack.cuh"
#include "cuda/softmax2d/team_plan.hpp"

namespace kjudge::kernels::softmax {

/// The plan, with what a kernel would otherwise have to divide for.
struct TeamLayout {
  TeamPlan plan;
  int64_t size;  ///< of x
  int plane;
  int image;  ///< its elements
  Divider<uint32_t> parts;
  Divider<uint32_t> across;
  Divider<uint32_t> lanes;
  Divider<uint32_t> columns;
  Divider<uint32_t> slots;

  TeamLayout(const SoftmaxShape& shape, const TeamPlan& teams)
      : plan(teams),
        size(shape.images * shape.channels * shape.plane),
        plane(static_cast<int>(shape.plane)),
        image(static_cast<int>(shape.channels * shape.plane)),
        parts(plan.parts),
        across(plan.across),
        lanes(plan.lanes),
        columns(plan.columns()),
        slots(plan.slots) {}
};

/// An aligned vector at every stride through an image, in batches. Each batch waits in a slot of
/// shared memory that only this thread touches, so no barrier guards it.
///
/// A stack writes the sectors that begin in its own columns. The last one of a row may run on into
/// the next row, so a stack with a halo starts at row -1, and whatever lies outside the image
/// counts as -inf.
template <class T>
class Strand {
 public:
  static constexpr int kWidth = kPerVector<T>;
  static constexpr int kBatch = TeamPlan::kBatch;
  using Values = Pack<float, kWidth>[kBatch];

  /// Of the vector's first element. If the stack spans the plane, a block counts as one long row.
  int column;
  int slice;  ///< its row within the block
  bool reads;
  bool writes;

  __device__ Strand(const TeamLayout& layout, uint32_t stack, int part, uint4* slots)
      : layout_(layout), slots_(slots + threadIdx.x) {
    const TeamPlan& plan = layout.plan;
    const uint32_t image = layout.across.quotient(stack);
    image_start_ = int64_t{image} * layout.image;
    slice = layout.lanes.quotient(threadIdx.x);
    if (plan.across == 1) {
      column = threadIdx.x * kWidth;
      const int in_stride = part * plan.threads * kWidth + column;
      first_ = in_stride - static_cast<uint32_t>(image_start_) % (kLineBytes / sizeof(T));
      reads = writes = in_stride < plan.stride;
      return;
    }
    constexpr int kMask = kSectorBytes / sizeof(T) - 1;
    const int slices = layout.lanes.quotient(plan.threads);
    const int left = (stack - image * plan.across) * plan.width;
    const int width = min(plan.width, layout.plane - left);
    const int row_start = (part * slices + slice) * layout.plane;
    const int start = row_start + left - (plan.halo > 0 ? layout.plane : 0);
    const int past_sector = (static_cast<uint32_t>(image_start_) + start) & kMask;
    const int along = (threadIdx.x - slice * plan.lanes) * kWidth;
    const int sector_column = (along & ~kMask) - past_sector;
    const bool has_row = slice < slices && row_start < plan.stride;
    column = along - past_sector;
    first_ = start + column;
    reads = has_row && column > -kWidth && column < width + plan.halo;
    writes = has_row && sector_column >= 0 && sector_column < width;
  }

  /// Starts to copy a batch into its slot. The caller commits the copies, and waits for them.
  __device__ void fetch(const T* x, int batch, bool last_time) const {
    if (!reads) return;
    uint64_t usual, evict_first;
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(usual));
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(evict_first));
    const uint64_t policy = last_time && layout_.plan.evicts ? evict_first : usual;
    const int first = first_of(batch);
    const T* from = x + image_start_ + first;
    const auto copy = [&](int k) {
      asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(
                       shared_address(place(batch, k))),
                   "l"(from + k * stride()), "l"(policy)
                   : "memory");
    };
    if (is_inside(first)) {
#pragma unroll
      for (int k = 0; k < kBatch; ++k) copy(k);
      return;
    }
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      const int at = first + k * stride();
      if (at <= -kWidth || at >= layout_.image) continue;
      if (image_start_ + at + kWidth <= layout_.size) {
        copy(k);
      } else {
        Vector<T> last = {};
#pragma unroll
        for (int i = 0; i < kWidth; ++i) {
          if (at + i < layout_.image) last.at[i] = from[k * stride() + i];
        }
        store(place(batch, k), last);
      }
    }
  }

  __device__ void take(int batch, Values& values) const {
#pragma unroll
    for (int k = 0; k < kBatch; ++k) values[k] = widen(load<Vector<T>>(place(batch, k)));
  }

  __device__ void hide_outside(int batch, Values& values) const {
    const int first = first_of(batch);
    if (is_inside(first)) return;
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (!is_in_image(first + k * stride() + i)) values[k].at[i] = -INFINITY;
      }
    }
  }

  __device__ void write(T* y, int batch, const Values& values) const {
    const int first = first_of(batch);
    T* to = y + image_start_ + first;
    if (is_inside(first)) {
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        auto* vector = reinterpret_cast<uint4*>(to + k * stride());
        const auto bits = same_bits<uint4>(narrow<T>(values[k]));
        if (layout_.plan.evicts) {
          __stcs(vector, bits);
        } else {
          *vector = bits;
        }
      }
      return;
    }
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      const int at = first + k * stride();
      const Vector<T> vector = narrow<T>(values[k]);
      if (at >= 0 && at + kWidth <= layout_.image) {
        store(to + k * stride(), vector);
      } else if (at > -kWidth && at < layout_.image) {
#pragma unroll
        for (int i = 0; i < kWidth; ++i) {
          if (is_in_image(at + i)) to[k * stride() + i] = vector.at[i];
        }
      }
    }
  }

 private:
  __device__ int stride() const { return layout_.plan.stride; }
  __device__ int first_of(int batch) const { return first_ + batch * kBatch * stride(); }
  __device__ uint4* place(int batch, int k) const {
    const int slot = batch - layout_.slots.quotient(batch) * layout_.plan.slots;
    return slots_ + (slot * kBatch + k) * layout_.plan.threads;
  }
  __device__ bool is_in_image(int at) const {
    return static_cast<uint32_t>(at) < static_cast<uint32_t>(layout_.image);
  }
  /// Whether the whole batch that begins here is.
  __device__ bool is_inside(int first) const {
    return first >= 0 && first + (kBatch - 1) * stride() + kWidth <= layout_.image;
  }

  const TeamLayout& layout_;
  uint4* slots_;
  int64_t image_start_;  ///< in x
  int first_;            ///< in the image
};

}  // namespace kjudge::kernels::softmax
