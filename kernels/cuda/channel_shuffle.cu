// Input channel g * (C / groups) + j becomes output channel j * groups + g.
//
// x and y are [N, C, H, W], and each element is read and written once. Whatever the dtype, this is
// a transpose of [groups, C / groups] planes, made of the widest pieces that divide a plane.
//   gather_planes:   flat over y. A thread writes whole vectors, and looks up their pieces.
//   transpose_tiles: for tiny planes in many groups, where a gather would use a few bytes of each
//                    sector that it reads.
#include "cuda/common/divider.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/common/pack.cuh"

namespace kjudge::kernels {
namespace {

/// Sizes are in pieces.
template <class Index>
struct Shuffle {
  Divider<Index> plane;
  Divider<Index> groups;
  Divider<Index> per_group;
};

/// Follows consecutive pieces of y back to x, with divisions for the first alone.
template <class Index>
class Source {
 public:
  __device__ Source(const Shuffle<Index>& shuffle, Index to) : shuffle_(shuffle) {
    const Index to_plane = shuffle.plane.quotient(to);     // (n * per_group + j) * groups + g
    const Index slot = shuffle.groups.quotient(to_plane);  // n * per_group + j
    const Index n = shuffle.per_group.quotient(slot);
    offset_ = to - to_plane * shuffle.plane.divisor();
    g_ = to_plane - slot * shuffle.groups.divisor();
    j_ = slot - n * shuffle.per_group.divisor();
    image_ = n * shuffle.groups.divisor();
  }

  __device__ Index index() const {
    return ((image_ + g_) * shuffle_.per_group.divisor() + j_) * shuffle_.plane.divisor() + offset_;
  }

  __device__ void advance() {
    if (++offset_ == shuffle_.plane.divisor()) offset_ = 0, ++g_;
    if (g_ == shuffle_.groups.divisor()) g_ = 0, ++j_;
    if (j_ == shuffle_.per_group.divisor()) j_ = 0, image_ += shuffle_.groups.divisor();
  }

 private:
  const Shuffle<Index>& shuffle_;
  Index offset_;
  Index g_;
  Index j_;
  Index image_;  ///< n * groups
};

constexpr int kGatherThreads = 128;  // tuned on an H100
/// The vectors that a thread writes. With two-byte pieces, one vector leaves too few bytes in
/// flight. Tuned on an H100.
template <class Piece>
constexpr int kVectors = sizeof(Piece) == 2 ? 2 : 1;

template <class Piece, class Index>
__global__ void gather_planes(const Piece* __restrict__ x, Piece* __restrict__ y, Index pieces,
                              const __grid_constant__ Shuffle<Index> shuffle) {
  constexpr int kPieces = kPerVector<Piece>;
  const auto first_of = [&](int vector) {
    return ((Index{blockIdx.x} * kVectors<Piece> + vector) * blockDim.x + threadIdx.x) * kPieces;
  };
  Vector<Piece> held[kVectors<Piece>];
#pragma unroll
  for (int vector = 0; vector < kVectors<Piece>; ++vector) {
    Source<Index> source(shuffle, first_of(vector));
#pragma unroll
    for (Piece& piece : held[vector].at) {
      piece = load_once<Piece>(x + min(source.index(), pieces - 1));
      source.advance();
    }
  }
#pragma unroll
  for (int vector = 0; vector < kVectors<Piece>; ++vector)
    store_pieces(y, first_of(vector), pieces, held[vector]);
}

/// Fewer groups than this keep the sectors of a gather in L1 until all of each is used. Tuned on an
/// H100.
constexpr int kManyGroups = 48;
constexpr int kTileThreads = 256;  // tuned on an H100
/// The most pieces along either side of a tile. Tuned on an H100.
constexpr int kTileSide = 64;

struct Tiling {
  int64_t groups;
  int64_t per_group;
  Divider<uint32_t> plane;
  int side;  ///< in planes
  Divider<uint32_t> across;
  Divider<uint32_t> down;
};

template <class Piece>
__global__ void __launch_bounds__(kTileThreads)
    transpose_tiles(const Piece* __restrict__ x, Piece* __restrict__ y, Tiling tiling) {
  constexpr int kLines = kTileThreads / kTileSide;
  extern __shared__ uint4 shared[];
  auto* tile = reinterpret_cast<Piece*>(shared);
  const int plane = tiling.plane.divisor();
  const int pitch = kTileSide + plane;  // which spreads a column over the banks
  const uint32_t band = tiling.across.quotient(blockIdx.x);
  const int64_t image = tiling.down.quotient(band);
  const int64_t j = int64_t{blockIdx.x - band * tiling.across.divisor()} * tiling.side;
  const int64_t g = (band - image * tiling.down.divisor()) * tiling.side;
  const int width = static_cast<int>(min(tiling.per_group - j, int64_t{tiling.side}));
  const int height = static_cast<int>(min(tiling.groups - g, int64_t{tiling.side}));
  const int line = threadIdx.x / kTileSide;
  const int along = threadIdx.x % kTileSide;

  if (along < width * plane) {
    x += ((image * tiling.groups + g) * tiling.per_group + j) * plane + along;
    Piece held[kTileSide / kLines];
#pragma unroll
    for (int k = 0; k < kTileSide / kLines; ++k) {
      const int row = line + k * kLines;
      if (row < height) held[k] = x[row * tiling.per_group * plane];
    }
#pragma unroll
    for (int k = 0; k < kTileSide / kLines; ++k) {
      const int row = line + k * kLines;
      if (row < height) tile[row * pitch + along] = held[k];
    }
  }
  __syncthreads();
  if (along >= height * plane) return;
  y += ((image * tiling.per_group + j) * tiling.groups + g) * plane + along;
  const int row = tiling.plane.quotient(along);
  const Piece* from = tile + row * pitch + (along - row * plane);
#pragma unroll 4
  for (int column = line; column < width; column += kLines)
    y[column * tiling.groups * plane] = from[column * plane];
}

template <class Piece>
void launch(const kj_call* call, int64_t pieces, int64_t plane) {
  const auto groups = static_cast<int64_t>(call->params[0]);
  const int64_t per_group = call->inputs[0].shape[1] / groups;
  const auto* x = kj::input<Piece>(call);
  auto* y = kj::output<Piece>(call);

  if constexpr (sizeof(Piece) < kVectorBytes) {
    const int64_t side = kTileSide / plane;
    if (plane < kPerVector<Piece> && groups >= kManyGroups && per_group >= side / 2) {
      const int64_t across = divide_up(per_group, side);
      const int64_t down = divide_up(groups, side);
      const Tiling tiling{groups,
                          per_group,
                          Divider<uint32_t>(plane),
                          static_cast<int>(side),
                          Divider<uint32_t>(across),
                          Divider<uint32_t>(down)};
      transpose_tiles<<<static_cast<unsigned>(call->inputs[0].shape[0] * across * down),
                        kTileThreads, side*(kTileSide + plane) * sizeof(Piece), kj::stream(call)>>>(
          x, y, tiling);
      return;
    }
  }
  with_index(pieces, [&](auto index) {
    using Index = decltype(index);
    const Shuffle<Index> shuffle{Divider<Index>(plane), Divider<Index>(groups),
                                 Divider<Index>(per_group)};
    gather_planes<Piece, Index>
        <<<grid_for(pieces, kGatherThreads * kVectors<Piece> * kPerVector<Piece>), kGatherThreads,
           0, kj::stream(call)>>>(x, y, pieces, shuffle);
  });
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const int64_t count = kj_elements(call->inputs);
  if (count == 0) return KJ_OK;
  const int element_bytes = kj::with_dtype(call, [](auto type) -> int { return sizeof(type); });
  const int64_t plane_bytes = call->inputs[0].shape[2] * call->inputs[0].shape[3] * element_bytes;
  with_constant<16, 8, 4, 2>(aligned_bytes(plane_bytes), [&](auto bytes) {
    constexpr int kBytes = decltype(bytes)::value;
    launch<Bits<kBytes>>(call, count * element_bytes / kBytes, plane_bytes / kBytes);
  });
  return kj::cuda_status(call);
}
