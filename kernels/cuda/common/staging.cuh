// Copies between any run of a tensor and shared memory, by a block or by one of its warps.
//
// A staged run lies in shared memory just as far past a line's edge as it does in the tensor. So it
// moves in aligned vectors wherever it begins, and threads then reach its elements in any order.
// On Hopper one thread hands the whole run to the copy engine, which costs the others nothing.
#pragma once

#include <cuda_pipeline.h>

#include "cuda/common/mbarrier.cuh"
#include "cuda/common/rows.hpp"

#if __CUDA_ARCH__ >= 900
#define KJ_BULK_COPIES 1
#else
#define KJ_BULK_COPIES 0
#endif

namespace kjudge::kernels {

/// The copy engine does not see a thread's writes to shared memory until the thread calls this.
__device__ inline void show_writes_to_copy_engine() {
#if KJ_BULK_COPIES
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/// With kNone, L2 replaces what was read before anything else. On an H200 that speeds up a kernel
/// that only reads, and slows by 4% one that writes as much as it reads.
enum class Reuse { kAny, kNone };

/// One thread has the copy engine fetch whole, aligned vectors, and arrives at `landed`.
template <Reuse Hint = Reuse::kAny>
__device__ void bulk_load(MBarrier& landed, void* to, const void* from, int bytes) {
  landed.arrive_and_expect(bytes);
  if (bytes == 0) return;
  if constexpr (Hint == Reuse::kNone) {
    asm volatile(
        "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0;"
        "  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
        "  [%0], [%1], %2, [%3], policy; }" ::"r"(shared_address(to)),
        "l"(from), "r"(bytes), "r"(landed.address())
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(shared_address(to)),
        "l"(from), "r"(bytes), "r"(landed.address())
        : "memory");
  }
}

/// One thread asks for whole, aligned vectors to be brought into L2. Before Hopper it does nothing.
__device__ inline void prefetch([[maybe_unused]] const void* from, [[maybe_unused]] int bytes) {
#if KJ_BULK_COPIES
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes) : "memory");
#endif
}

/// Tells a block when its copies have reached shared memory, where this must lie too.
class Arrival {
 public:
  /// For `copies` calls of stage_in. A barrier must come between this and `wait`.
  __device__ void prepare(int copies = 1) {
#if KJ_BULK_COPIES
    if (threadIdx.x != 0) return;
    landed_.init(copies);
    show_writes_to_copy_engine();
#endif
  }

  /// Starts a copy of whole, aligned vectors.
  template <Reuse Hint>
  __device__ void copy(void* to, const void* from, int bytes) {
#if KJ_BULK_COPIES
    if (threadIdx.x == 0) bulk_load<Hint>(landed_, to, from, bytes);
#else
    for (int at = threadIdx.x * kVectorBytes; at < bytes; at += blockDim.x * kVectorBytes) {
      __pipeline_memcpy_async(static_cast<char*>(to) + at, static_cast<const char*>(from) + at,
                              kVectorBytes);
    }
    __pipeline_commit();
#endif
  }

  /// Waits for the copies. This is a barrier for the block too.
  __device__ void wait() {
#if KJ_BULK_COPIES
    __syncthreads();
    landed_.wait(/*parity=*/0);
#else
    __pipeline_wait_prior(0);
    __syncthreads();
#endif
  }

 private:
  MBarrier landed_;
};

/// Where the run that starts at element `first` of its tensor lies in `room`, which begins on a
/// line's edge and has kStagingSlack bytes to spare, or one line if its size is whole vectors.
template <class T>
__device__ T* staged_at(void* room, int64_t first) {
  return static_cast<T*>(room) + static_cast<uint32_t>(first) % (kLineBytes / sizeof(T));
}

/// Starts to copy `count` elements from tensor[first], and returns where they will be. The vectors
/// at the two ends come whole, by copy(to, from, bytes), unless that would pass the tensor's
/// `size`. `thread` numbers the threads that call together, which are at least a warp.
template <class T, class Copy>
__device__ T* stage_in_by(int thread, void* room, const T* tensor, int64_t size, int64_t first,
                          int count, Copy copy) {
  constexpr uint32_t kWidth = kPerVector<T>;
  T* staged = staged_at<T>(room, first);
  const int before = static_cast<uint32_t>(first) % kWidth;
  int end = (before + count + kWidth - 1) / kWidth * kWidth - before;
  if (first + end > size) {
    end -= kWidth;
    if (const int at = end + thread; at < count) staged[at] = tensor[first + at];
  }
  copy(staged - before, tensor + first - before, (before + end) * sizeof(T));
  return staged;
}

template <Reuse Hint = Reuse::kAny, class T>
__device__ T* stage_in(Arrival& arrival, void* room, const T* tensor, int64_t size, int64_t first,
                       int count) {
  return stage_in_by(
      threadIdx.x, room, tensor, size, first, count,
      [&](void* to, const void* from, int bytes) { arrival.copy<Hint>(to, from, bytes); });
}

/// Starts to copy a staged run out by the copy engine. `thread` is as in stage_in_by.
template <class T>
__device__ void bulk_stage_out(T* to, const T* staged, int count, int thread) {
  const RowCut cut = cut_row(shared_address(staged), count, sizeof(T));
  if (thread == 0 && cut.vectors > 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to + cut.head),
                 "r"(shared_address(staged + cut.head)), "r"(cut.vectors * kVectorBytes)
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;");
  }
  if (thread < cut.loose) to[cut.loose_at(thread)] = staged[cut.loose_at(thread)];
}

/// Waits until the block has finished writing to a staged run, and starts to copy it out.
template <class T>
__device__ void stage_out(T* to, const T* staged, int count) {
  show_writes_to_copy_engine();
  __syncthreads();
#if KJ_BULK_COPIES
  bulk_stage_out(to, staged, count, threadIdx.x);
#else
  const RowCut cut = cut_row(shared_address(staged), count, sizeof(T));
  for (int vector = threadIdx.x; vector < cut.vectors; vector += blockDim.x) {
    const int at = cut.head + vector * kPerVector<T>;
    store(to + at, load<Vector<T>>(staged + at));
  }
  if (threadIdx.x < cut.loose) to[cut.loose_at(threadIdx.x)] = staged[cut.loose_at(threadIdx.x)];
#endif
}

/// Must come between stage_out and the block's end, or the next stage_in to the same room.
__device__ inline void finish_stage_out(int thread = threadIdx.x) {
#if KJ_BULK_COPIES
  if (thread == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  __syncwarp();  // the other lanes of its warp may write to the room in stage_in
#endif
}

/// Calls visit(value) for one lane's share of a staged row, in vectors as far as possible. The
/// vectors are taken in the order of their numbers' exclusive or with `swizzle`, which must keep
/// them within the row.
template <class T, class Visit>
__device__ void for_each_staged(const T* row, int length, int lane, int lanes, Visit visit,
                                int swizzle = 0) {
  const RowCut cut = cut_row(shared_address(row), length, sizeof(T));
#pragma unroll 1
  for (int which = lane; which < cut.loose; which += lanes)
    visit(static_cast<float>(row[cut.loose_at(which)]));
#pragma unroll 2
  for (int vector = lane; vector < cut.vectors; vector += lanes) {
    const auto values = widen(load<Vector<T>>(row + cut.head + (vector ^ swizzle) * kPerVector<T>));
#pragma unroll
    for (const float value : values.at) visit(value);
  }
}

}  // namespace kjudge::kernels
