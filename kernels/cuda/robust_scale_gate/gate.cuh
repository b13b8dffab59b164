// y = (x - median) / (Q3 - Q1 + eps) * sigmoid(x), with exact quartiles of the whole tensor.
//
// One launch selects the six values that the quartiles are means of, and then applies the gate.
// Each block keeps as much of its share as fits in shared memory. By the tensor's size:
//   whole:     radix selection passes over everything once per digit. A tensor that fits on the
//              chip is still read from memory only once.
//   bracketed: a sample brackets each quartile, one pass keeps the 4% inside the brackets and
//              counts the rest, and selection runs on what was kept. The counts prove the answer
//              exact. If a bracket missed or a list overflowed, the whole selection runs after all.
//
// Resident blocks with fixed shares finish far apart, and so move memory more slowly than a flat
// grid. So of a large tensor they gate only what is still on the chip, and a second launch the
// rest.
#pragma once

#include "cuda/common/fast_math.cuh"
#include "cuda/common/launch.cuh"
#include "cuda/robust_scale_gate/quartile_sieve.cuh"
#include "cuda/robust_scale_gate/share.cuh"

namespace kjudge::kernels::gate {

constexpr int kThreads = GatePlan::kThreads;

template <class T, class Count>
using Select = RadixSelect<kThreads, Count, sizeof(T) == 2 ? 2 : 3>;

/// The formula, once the quartiles are known.
struct alignas(8) Gate {
  float median;
  float inverse_spread;

  __device__ float operator()(float value) const {
    // Beyond 2^126 the fast inverse gives 0, and the sigmoid is as good as 0 there.
    return (value - median) * inverse_spread * fast_inverse(1 + fast_exp(-value));
  }

  template <class T>
  __device__ Vector<T> of_vector(const Vector<T>& vector) const {
    auto values = widen(vector);
#pragma unroll
    for (float& value : values.at) value = (*this)(value);
    return narrow<T>(values);
  }
};

/// The sieve's lists follow it.
template <class Select>
struct alignas(256) Workspace {
  typename Select::Histograms of_whole;
  struct Bracketed {
    typename Select::Histograms of_kept;
    QuartileSieve::GridTotals totals;
  } bracketed;
  Vote votes[GatePlan::kMostBlocks];
  Gate gate;  ///< for the second launch
};

/// Quartile k is the mean of ranks floor((kn - 1) / 4) and floor(kn / 4), which may be one rank.
__device__ inline uint64_t quartile_rank(uint64_t n, unsigned i) {
  return ((i / 2 + 1) * n - 1 + i % 2) / 4;
}

/// By the whole grid.
template <class Counts>
__device__ void set_to_zero(Counts& counts) {
#pragma unroll 1
  for (uint32_t at = blockIdx.x * kThreads + threadIdx.x; at < sizeof(Counts) / sizeof(uint4);
       at += gridDim.x * kThreads) {
    reinterpret_cast<uint4*>(&counts)[at] = {};
  }
}

template <class T, class Visit>
__device__ auto each_in_vector(Visit visit) {
  return [visit](int /*round*/, const Vector<T>& vector) {
    const auto values = widen(vector);
#pragma unroll
    for (const float value : values.at) visit(value);
  };
}

/// Whether `select` now holds the quartiles, or knows that a value is not finite.
template <class T, class Select>
__device__ bool select_in_brackets(Select& select, const Share<T>& share, int64_t n,
                                   const GatePlan& plan, Workspace<Select>* workspace,
                                   GridBarrier& barrier, float* stage) {
  __shared__ QuartileSieve::BlockTotals block_totals;
  __shared__ uint32_t edges[kEdges];
  auto* scratch = reinterpret_cast<uint32_t*>(stage);
  auto& [histograms, totals] = workspace->bracketed;

  // The rounds of x that are fetched during the vote, and during its count. Tuned on an H100.
  constexpr int kEarlyRounds = 4;
  constexpr int kPrefetchedRounds = 2;
  // Memory stays busy while the blocks vote, but only once the sample has come.
  const float sample = share.sample();
  set_to_zero(workspace->bracketed);
  if (threadIdx.x == 0) block_totals = {};
  const int early_rounds = min(plan.cached_rounds, kEarlyRounds);
  cast_vote(sample, scratch, workspace->votes, [&] { share.start_caching(0, early_rounds); });
  barrier.arrive();
  share.start_caching(early_rounds, plan.cached_rounds);
  barrier.wait();
  share.prefetch(kPrefetchedRounds);
  count_votes(plan, workspace->votes, scratch, edges);
  share.finish_caching();

  QuartileSieve sieve(plan, edges, stage + threadIdx.x, reinterpret_cast<float*>(workspace + 1),
                      block_totals);
  const auto add = each_in_vector<T>([&](float value) { sieve.add(value); });
  const auto make_room = [&] { sieve.make_room(kPerVector<T>); };
  share.read_cached(add, make_room);
  share.read_uncached(add, make_room);
  if (share.has_loose()) sieve.add(share.loose_value());
  sieve.finish(&totals);

  const unsigned long long* passed_below = totals.passed_below;
  select.run(
      &histograms, barrier,
      [&](int i) { return quartile_rank(n, i) - __ldcg(passed_below + i / 2); },
      [&](auto /*first*/, auto visit) { sieve.for_each_kept(visit); });
  if (!select.all_finite()) return true;
  if (!select.all_found()) return false;
  bool exact = __ldcg(&totals.overflows) == 0;
#pragma unroll
  for (int i = 0; i < Select::kRanks; ++i) exact &= sieve.holds(i / 2, select.value(i));
  return exact;
}

template <class T, class Select>
__device__ void select_in_whole(Select& select, const Share<T>& share, int64_t n,
                                Workspace<Select>* workspace, GridBarrier& barrier) {
  set_to_zero(workspace->of_whole);
  barrier.arrive();
  select.run(
      &workspace->of_whole, barrier, [&](int i) { return quartile_rank(n, i); },
      [&](auto first, auto visit) {
        const auto use = each_in_vector<T>([&](float value) { visit(value, 1); });
        if constexpr (decltype(first)::value) {
          share.read_and_cache(use);
        } else {
          share.read_cached(use);
          share.read_uncached(use);
        }
        if (share.has_loose()) visit(share.loose_value(), 1);
      });
}

template <class T, class Count>
__global__ void __launch_bounds__(kThreads, 1)
    select_and_gate(const T* __restrict__ x, T* __restrict__ y, int64_t n,
                    const __grid_constant__ GatePlan plan, float eps, void* memory) {
  __shared__ Select<T, Count> select;
  extern __shared__ uint4 shared[];
  auto* workspace = static_cast<Workspace<Select<T, Count>>*>(memory);
  auto* stage = reinterpret_cast<float*>(shared + plan.cached_rounds * kThreads);
  const Share<T> share(x, n, plan, shared);
  GridBarrier barrier(plan.one_cluster);
  if (!plan.bracketed || !select_in_brackets(select, share, n, plan, workspace, barrier, stage))
    select_in_whole(select, share, n, workspace, barrier);

  const auto quartile = [&](int k) {
    return select.all_finite() ? select.value(2 * k - 2) / 2 + select.value(2 * k - 1) / 2 : NAN;
  };
  const Gate gate{quartile(2), 1 / (quartile(3) - quartile(1) + eps)};
  if (blockIdx.x == 0 && threadIdx.x == 0) workspace->gate = gate;
  let_next_kernel_start();
  const auto write = [&](int round, const Vector<T>& vector) {
    store(y + share.first_of(round), gate.of_vector<T>(vector));
  };
  share.read_warm(write);
  share.read_cached(write);
  if (share.has_loose()) y[share.loose()] = gate(share.loose_value());
}

constexpr int kColdThreads = 128;  // tuned on an H200
static_assert(kThreads % kColdThreads == 0);

/// A vector for each thread. It runs backwards, since L2 may still hold some of the last ones.
template <class T>
__global__ void __launch_bounds__(kColdThreads)
    gate_cold_rounds(const T* __restrict__ x, T* __restrict__ y, const Gate* posted) {
  const int64_t block = gridDim.x - 1 - blockIdx.x;
  const int64_t first = (block * kColdThreads + threadIdx.x) * kPerVector<T>;
  const auto vector = load_once<Vector<T>>(x + first);
  wait_for_earlier_kernel();
  // Through L1, or every warp of the grid would queue for one sector of L2.
  const auto gate = same_bits<Gate>(__ldca(reinterpret_cast<const float2*>(posted)));
  store(y + first, gate.of_vector<T>(vector));
}

using WideCount = unsigned long long;

inline GatePlan plan_for(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) {
    return plan_gate(kj_elements(call->inputs), sizeof(type),
                     chip_for(select_and_gate<decltype(type), WideCount>));
  });
}

inline size_t workspace_bytes(const GatePlan& plan) {
  return sizeof(Workspace<Select<float, WideCount>>) + sizeof(float) * plan.listed * plan.threads();
}

template <class T, class Count>
void launch(const kj_call* call, const GatePlan& plan) {
  const T* x = kj::input<T>(call);
  T* y = kj::output<T>(call);
  const Launch resident{.blocks = static_cast<unsigned>(plan.blocks),
                        .threads = kThreads,
                        .shared_bytes = plan.shared_bytes(),
                        .cluster = plan.one_cluster ? plan.blocks : 1,
                        .cooperative = !plan.one_cluster};
  resident(kj::stream(call), select_and_gate<T, Count>, x, y, kj_elements(call->inputs), plan,
           static_cast<float>(call->params[0]), call->workspace);
  if (plan.cold_rounds == 0) return;
  const int64_t first = int64_t{plan.cached_rounds} * plan.threads() * kPerVector<T>;
  const Launch flat{.blocks = grid_for(int64_t{plan.cold_rounds} * plan.threads(), kColdThreads),
                    .threads = kColdThreads,
                    .early = plan.overlaps_launches};
  flat(kj::stream(call), gate_cold_rounds<T>, x + first, y + first,
       &static_cast<Workspace<Select<T, Count>>*>(call->workspace)->gate);
}

/// The plan is plan_for's, unless a test has changed it to reach a rare path.
inline kj_status solve(const kj_call* call, const GatePlan& plan) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) {
    using T = decltype(type);
    if (plan.wide_counts) return launch<T, WideCount>(call, plan);
    launch<T, uint32_t>(call, plan);
  });
  return kj::cuda_status(call);
}

}  // namespace kjudge::kernels::gate
