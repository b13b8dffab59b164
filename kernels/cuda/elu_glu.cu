// y = elu(a, alpha) * b, where a and b are the halves of each row of x.
//
// x is [rows, 2D] and y is [rows, D]: 12 bytes move per output. The grid is flat over y, so short
// rows waste nothing. Each thread has 16 bytes of each half in flight, as one wide load where D
// keeps that aligned and as several narrow ones where it does not.
#include "cuda/divider.hpp"
#include "cuda/pack.cuh"

namespace kjudge::kernels {
namespace {

constexpr int kThreads = 256;
constexpr int kFloatsPerThread = 4;

template <int Width, class Index>
__global__ void __launch_bounds__(kThreads)
    elu_glu(const Pack<Width>* __restrict__ x, Pack<Width>* __restrict__ y, Index packs,
            Divider<Index> half_row, float alpha) {
  constexpr int kPacks = kFloatsPerThread / Width;
  const Index first = Index{blockIdx.x} * (kThreads * kPacks) + threadIdx.x;
  Pack<Width> a[kPacks];
  Pack<Width> b[kPacks];
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    const Index to = min(first + k * kThreads, packs - 1);
    const Index from = to + half_row.quotient(to) * half_row.divisor();
    a[k] = x[from];
    b[k] = x[from + half_row.divisor()];
  }
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      const float value = a[k].at[i];
      b[k].at[i] *= value > 0 ? value : alpha * (__expf(value) - 1);
    }
    if (first + k * kThreads < packs) y[first + k * kThreads] = b[k];
  }
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const int64_t count = kj_elements(call->outputs);
  if (count == 0) return KJ_OK;
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  with_width(pack_width(half), [&](auto width) {
    with_index(2 * count, [&](auto index) {
      constexpr int kWidth = decltype(width)::value;
      using Index = decltype(index);
      elu_glu<kWidth, Index>
          <<<grid_for(count, kThreads * kFloatsPerThread), kThreads, 0, kj::stream(call)>>>(
              kj::input<Pack<kWidth>>(call), kj::output<Pack<kWidth>>(call), count / kWidth,
              Divider<Index>(half / kWidth), static_cast<float>(call->params[0]));
    });
  });
  return kj::cuda_status(call);
}
