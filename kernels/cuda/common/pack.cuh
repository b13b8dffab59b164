// Wide memory accesses, and the conversions between what is stored and float.
#pragma once

#include <kjudge_dtypes.h>

#include <type_traits>

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

/// Elements that move in one instruction.
template <class T, int Width>
struct alignas(Width * sizeof(T)) Pack {
  T at[Width];
};

template <class T>
inline constexpr int kPerVector = kVectorBytes / sizeof(T);

template <class T>
using Vector = Pack<T, kPerVector<T>>;

/// The built-in type of this size. A pack moves as one, or the compiler may move it in parts.
template <int Bytes>
using Bits = std::conditional_t<
    Bytes == 16, uint4,
    std::conditional_t<Bytes == 8, uint2, std::conditional_t<Bytes == 4, uint32_t, uint16_t>>>;

/// By value: from a reference into memory, the compiler copies byte by byte.
template <class To, class From>
__device__ To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// An address in shared memory, as PTX instructions take it.
__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

template <class P>
__device__ P load(const void* from) {
  return same_bits<P>(*static_cast<const Bits<sizeof(P)>*>(from));
}

/// From an input, which no thread writes to.
template <class P>
__device__ P load_once(const void* from) {
  return same_bits<P>(__ldg(static_cast<const Bits<sizeof(P)>*>(from)));
}

/// From an input whose lines are not needed again, so that the caches replace them first.
template <class P>
__device__ P load_and_evict(const void* from) {
  return same_bits<P>(__ldcs(static_cast<const Bits<sizeof(P)>*>(from)));
}

template <class P>
__device__ void store(void* to, const P& pack) {
  *static_cast<Bits<sizeof(P)>*>(to) = same_bits<Bits<sizeof(P)>>(pack);
}

/// Stores a vector at y[first], or as much of it as lies before y[end].
template <class Piece, int Pieces, class Index>
__device__ void store_pieces(Piece* y, Index first, Index end, const Pack<Piece, Pieces>& vector) {
  if (first + Pieces <= end) return store(y + first, vector);
#pragma unroll
  for (int k = 0; k < Pieces - 1; ++k) {
    if (first + k < end) y[first + k] = vector.at[k];
  }
}

template <class T, int Width>
__device__ Pack<float, Width> widen(const Pack<T, Width>& pack) {
  Pack<float, Width> wide;
  if constexpr (std::is_same_v<T, kj::bfloat16> && Width > 1) {  // one instruction each, not two
    const auto pairs = same_bits<Pack<uint32_t, Width / 2>>(pack);
#pragma unroll
    for (int i = 0; i < Width; i += 2) {
      wide.at[i] = __uint_as_float(pairs.at[i / 2] << 16);
      wide.at[i + 1] = __uint_as_float(pairs.at[i / 2] & 0xFFFF0000U);
    }
  } else {
#pragma unroll
    for (int i = 0; i < Width; ++i) wide.at[i] = pack.at[i];
  }
  return wide;
}

/// Rounds in pairs, which is one instruction and a faster one than rounding a single bfloat16.
template <class T, int Width>
__device__ Pack<T, Width> narrow(const Pack<float, Width>& wide) {
  if constexpr (std::is_same_v<T, float>) {
    return wide;
  } else if constexpr (Width == 1) {
    return {{narrow<T, 2>({{wide.at[0], 0}}).at[0]}};
  } else {
    Pack<uint32_t, Width / 2> pairs;
#pragma unroll
    for (int i = 0; i < Width; i += 2) {
      if constexpr (std::is_same_v<T, kj::float16>) {
        pairs.at[i / 2] = same_bits<uint32_t>(__floats2half2_rn(wide.at[i], wide.at[i + 1]));
      } else {
        pairs.at[i / 2] = same_bits<uint32_t>(__floats2bfloat162_rn(wide.at[i], wide.at[i + 1]));
      }
    }
    return same_bits<Pack<T, Width>>(pairs);
  }
}

}  // namespace kjudge::kernels
