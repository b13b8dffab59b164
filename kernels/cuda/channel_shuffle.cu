// Input channel g * (C / groups) + j becomes output channel j * groups + g.
//
// x and y are [N, C, H, W]: 8 bytes move per element. It is a copy of whole planes, so the grid is
// flat over y and each thread looks up where its 16 bytes come from. Writes are contiguous
// whatever the plane's size.
#include "cuda/divider.hpp"
#include "cuda/pack.cuh"

namespace kjudge::kernels {
namespace {

constexpr int kThreads = 256;
constexpr int kFloatsPerThread = 4;

template <class Index>
struct Shuffle {
  Divider<Index> plane;  ///< in packs
  Divider<Index> groups;
  Divider<Index> per_group;

  __device__ Index source(Index to) const {
    const Index to_plane = plane.quotient(to);     // (n * per_group + j) * groups + g
    const Index slot = groups.quotient(to_plane);  // n * per_group + j
    const Index g = to_plane - slot * groups.divisor();
    const Index n = per_group.quotient(slot);
    const Index from_plane = slot + (n * (groups.divisor() - 1) + g) * per_group.divisor();
    return to + (from_plane - to_plane) * plane.divisor();  // wraps around as it should
  }
};

template <int Width, class Index>
__global__ void __launch_bounds__(kThreads)
    gather_planes(const Pack<Width>* __restrict__ x, Pack<Width>* __restrict__ y, Index packs,
                  Shuffle<Index> shuffle) {
  constexpr int kPacks = kFloatsPerThread / Width;
  const Index first = Index{blockIdx.x} * (kThreads * kPacks) + threadIdx.x;
  Pack<Width> held[kPacks];
#pragma unroll
  for (int k = 0; k < kPacks; ++k)
    held[k] = x[shuffle.source(min(first + k * kThreads, packs - 1))];
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    if (first + k * kThreads < packs) y[first + k * kThreads] = held[k];
  }
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const int64_t count = kj_elements(call->inputs);
  if (count == 0) return KJ_OK;
  const int64_t* shape = call->inputs[0].shape;
  const int64_t plane = shape[2] * shape[3];
  const auto groups = static_cast<int64_t>(call->params[0]);
  with_width(pack_width(plane), [&](auto width) {
    with_index(count, [&](auto index) {
      constexpr int kWidth = decltype(width)::value;
      using Index = decltype(index);
      const Shuffle<Index> shuffle{Divider<Index>(plane / kWidth), Divider<Index>(groups),
                                   Divider<Index>(shape[1] / groups)};
      gather_planes<kWidth, Index>
          <<<grid_for(count, kThreads * kFloatsPerThread), kThreads, 0, kj::stream(call)>>>(
              kj::input<Pack<kWidth>>(call), kj::output<Pack<kWidth>>(call), count / kWidth,
              shuffle);
    });
  });
  return kj::cuda_status(call);
}
