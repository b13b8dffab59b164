// y = elu(a, alpha) * b, where a and b are the halves of each row of x.
//
// x is [rows, 2D] and y is [rows, D]: three elements move per output. The grid is flat over y, so
// short rows waste nothing. A thread writes one vector. It reads each half as one vector where D
// keeps that aligned, and otherwise in narrower pieces, which may run on into the next rows.
#include "cuda/common/divider.hpp"
#include "cuda/common/fast_math.cuh"
#include "cuda/common/launch.cuh"
#include "cuda/common/pack.cuh"

namespace kjudge::kernels {
namespace {

/// `half` is D, in pieces of Width elements, and `pieces` is y's size in them.
template <class T, int Width, class Index>
__global__ void elu_glu(const Pack<T, Width>* __restrict__ x, Pack<T, Width>* __restrict__ y,
                        Index pieces, Divider<Index> half, float alpha) {
  using Piece = Pack<T, Width>;
  constexpr int kPieces = kPerVector<T> / Width;
  const Index first = (Index{blockIdx.x} * blockDim.x + threadIdx.x) * kPieces;
  if (first >= pieces) return;
  const Index row_start = half.quotient(first) * half.divisor();
  Index from = first + row_start;
  Index row_end = 2 * row_start + half.divisor();
  Pack<Piece, kPieces> a = {};
  Pack<Piece, kPieces> b = {};
#pragma unroll
  for (int k = 0; k < kPieces; ++k) {
    if (first + k < pieces) {
      a.at[k] = load_once<Piece>(x + from);
      b.at[k] = load_once<Piece>(x + (from + half.divisor()));
    }
    if (++from == row_end) from += half.divisor(), row_end += 2 * half.divisor();
  }

  const auto gates = widen(same_bits<Vector<T>>(a));
  auto values = widen(same_bits<Vector<T>>(b));
#pragma unroll
  for (int i = 0; i < kPerVector<T>; ++i) {
    const float gate = gates.at[i];
    values.at[i] *= gate > 0 ? gate : fmaf(alpha, fast_exp(gate), -alpha);
  }
  store_pieces(y, first, pieces, same_bits<Pack<Piece, kPieces>>(narrow<T>(values)));
}

template <class T>
void launch(const kj_call* call, int64_t count) {
  constexpr int kThreads = 256;  // tuned on an H100
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  with_constant<16, 8, 4, sizeof(T)>(aligned_bytes(half * sizeof(T)), [&](auto bytes) {
    with_index(2 * count, [&](auto index) {
      constexpr int kWidth = decltype(bytes)::value / sizeof(T);
      using Index = decltype(index);
      elu_glu<T, kWidth, Index>
          <<<grid_for(count, kThreads * kPerVector<T>), kThreads, 0, kj::stream(call)>>>(
              kj::input<Pack<T, kWidth>>(call), kj::output<Pack<T, kWidth>>(call), count / kWidth,
              Divider<Index>(half / kWidth), static_cast<float>(call->params[0]));
    });
  });
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  const int64_t count = kj_elements(call->outputs);
  if (count == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) { kjudge::kernels::launch<decltype(type)>(call, count); });
  return kj::cuda_status(call);
}
