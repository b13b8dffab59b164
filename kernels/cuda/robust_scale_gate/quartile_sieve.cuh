// Sifts one thread's values against a bracket around each quartile.
//
// Values between the brackets are only counted. Those that equal a bracket's edge are counted too,
// so that inputs of few distinct values need no room. The rest, and any NaN, are kept. A thread
// stages them in shared memory, which needs no atomics, and a warp moves them to its own list in
// the workspace.
#pragma once

#include "cuda/robust_scale_gate/quartile_brackets.cuh"

namespace kjudge::kernels {

class QuartileSieve {
 public:
  /// In global memory, and zero at first.
  struct alignas(16) GridTotals {
    unsigned long long passed_below[kBrackets];  ///< the values under a bracket that lay in none
    unsigned long long overflows;
  };

  /// In shared memory, and zero at first.
  struct BlockTotals {
    uint32_t at_edge[kEdges];
    uint32_t passed_below[kBrackets];
  };

  /// `stage` is this thread's first entry, and `lists` are those of the whole grid.
  __device__ QuartileSieve(const GatePlan& plan, const uint32_t (&edge_keys)[kEdges], float* stage,
                           float* lists, BlockTotals& block)
      : plan_(plan),
        edge_keys_(edge_keys),
        bottom_(static_cast<uint32_t>(__cvta_generic_to_shared(stage))),
        top_(bottom_),
        list_(lists + int64_t{(blockIdx.x * GatePlan::kThreads + threadIdx.x) / kWarp} * room()),
        block_(block) {
#pragma unroll
    for (int i = 0; i < kEdges; ++i) edges_[i] = value_of(edge_keys[i]);
  }

  /// One predicate climbs through the edges. Before a bracket it says "under this bracket, and in
  /// no earlier one", and after it, "in none so far". From C++, the compiler makes twice as much.
  __device__ void add(float value) {
    asm volatile(
        "{ .reg .pred p;\n"
        "setp.lt.f32 p, %4, %5;         @p add.f32 %0, %0, 1.0;\n"
        "setp.gt.or.f32 p, %4, %6, p;\n"
        "setp.lt.and.f32 p, %4, %7, p;  @p add.f32 %1, %1, 1.0;\n"
        "setp.gt.or.f32 p, %4, %8, p;\n"
        "setp.lt.and.f32 p, %4, %9, p;  @p add.f32 %2, %2, 1.0;\n"
        "setp.gt.or.f32 p, %4, %10, p;\n"
        "@!p st.shared.f32 [%3], %4;    @!p add.u32 %3, %3, %11; }"
        : "+f"(below_[0]), "+f"(below_[1]), "+f"(below_[2]), "+r"(top_)
        : "f"(value), "f"(edges_[0]), "f"(edges_[1]), "f"(edges_[2]), "f"(edges_[3]),
          "f"(edges_[4]), "f"(edges_[5]), "n"(kStep)
        : "memory");
  }

  /// A whole warp calls this together, to make room for so many more values.
  __device__ void make_room(int values) {
    if (__any_sync(kAllLanes, top_ - bottom_ > (plan_.staged - values) * kStep)) empty_stage();
  }

  /// The whole block calls this together, after its last value.
  __device__ void finish(GridTotals* grid) {
    empty_stage();
#pragma unroll
    for (int k = 0; k < kBrackets; ++k) {
      const uint32_t below = warp_sum(static_cast<uint32_t>(below_[k]));
      if (threadIdx.x % kWarp == 0) atomicAdd(&block_.passed_below[k], below);
    }
    if (listed_ > room()) grid->overflows = 1, listed_ = 0;
    __syncthreads();
    if (threadIdx.x < kBrackets)
      atomicAdd(&grid->passed_below[threadIdx.x], 1ULL * block_.passed_below[threadIdx.x]);
  }

  /// Calls visit(value, how often it occurs) for all that was kept, and for the edges.
  template <class Visit>
  __device__ void for_each_kept(Visit visit) const {
    constexpr int kLoads = 8;  // in flight per thread; tuned on an H100
    const float* from = list_ + threadIdx.x % kWarp;
#pragma unroll 1
    for (int left = listed_ - static_cast<int>(threadIdx.x % kWarp); left > 0;
         left -= kLoads * kWarp, from += kLoads * kWarp) {
      float values[kLoads];
#pragma unroll
      for (int k = 0; k < kLoads; ++k) values[k] = k * kWarp < left ? from[k * kWarp] : 0;
#pragma unroll
      for (int k = 0; k < kLoads; ++k) {
        if (k * kWarp < left) visit(values[k], 1);
      }
    }
    if (threadIdx.x < kEdges) visit(value_of(edge_keys_[threadIdx.x]), block_.at_edge[threadIdx.x]);
  }

  __device__ bool holds(int bracket, float value) const {
    return value_of(edge_keys_[2 * bracket]) <= value &&
           value <= value_of(edge_keys_[2 * bracket + 1]);
  }

 private:
  /// The bytes between one thread's entries in shared memory.
  static constexpr uint32_t kStep = GatePlan::kThreads * sizeof(float);

  __device__ int room() const { return plan_.listed * kWarp; }

  /// Counts the staged values that equal an edge, and lists the others.
  __device__ void empty_stage() {
    const uint32_t earlier_lanes = (1U << threadIdx.x % kWarp) - 1;
#pragma unroll 1
    for (uint32_t at = bottom_; __any_sync(kAllLanes, at < top_); at += kStep) {
      const float value = *static_cast<const float*>(__cvta_shared_to_generic(at));
      bool at_edge = false;
#pragma unroll
      for (const float edge : edges_) at_edge |= value == edge;
      if (at < top_ && at_edge) count_at_edge(value);
      const bool kept = at < top_ && !at_edge;
      const uint32_t keepers = __ballot_sync(kAllLanes, kept);
      const int place = listed_ + __popc(keepers & earlier_lanes);
      if (kept && place < room()) list_[place] = value;
      listed_ += __popc(keepers);
    }
    top_ = bottom_;
  }

  __device__ void count_at_edge(float value) {
    int edge = 0;
#pragma unroll
    for (int i = 1; i < kEdges; ++i) edge = value == edges_[i] ? i : edge;
    atomicAdd(&block_.at_edge[edge], 1);
  }

  const GatePlan& plan_;
  const uint32_t (&edge_keys_)[kEdges];
  uint32_t bottom_;  ///< this and top_ are addresses in shared memory
  uint32_t top_;
  float* list_;  ///< the warp's
  BlockTotals& block_;
  float edges_[kEdges];
  /// As floats, since the comparisons keep the integer units busy. They are exact up to 2^24.
  float below_[kBrackets] = {};
  int listed_ = 0;
};

}  // namespace kjudge::kernels
