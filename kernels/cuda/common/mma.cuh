// The tensor cores as every GPU since Turing has them: a warp loads operands from panels in shared
// memory to its registers, and multiplies them with mma.
#pragma once

#include "cuda/common/fragment.cuh"
#include "cuda/common/panel.hpp"
#include "cuda/common/warp.cuh"

namespace kjudge::kernels {

/// What is left of a row-major matrix of halves, from some element on. Rows are whole vectors.
struct Remainder {
  const uint16_t* first;
  int64_t pitch;
  int64_t rows;
  int64_t columns;
};

/// A block of `Threads` starts to copy a panel, with zeros beyond the matrix's edges.
template <int Rows, int Threads>
__device__ void start_panel_copy(char* panel, const Remainder& from) {
  constexpr int kWidth = kPerVector<uint16_t>;
  constexpr int kPerRow = kPanelColumns / kWidth;
  const int column = threadIdx.x % kPerRow * kWidth;
#pragma unroll
  for (int done = 0; done < Rows; done += Threads / kPerRow) {
    const int row = done + threadIdx.x / kPerRow;
    const bool inside = row < from.rows && column < from.columns;
    const uint16_t* source = from.first + (inside ? row * from.pitch + column : 0);
    char* place = panel + panel_offset(row, column);
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(place)),
                 "l"(source), "r"(inside ? kVectorBytes : 0)
                 : "memory");
#else
    store(place, inside ? load_once<uint4>(source) : uint4{});
#endif
  }
}

/// A barrier for the block, after which all its copies so far have landed.
__device__ inline void finish_panel_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

/// The 16 x 16 halves from (row, column) on, or their transpose.
template <bool Transposed = false>
__device__ Operand load_operand(const char* panel, int row, int column) {
  const uint32_t address =
      shared_address(panel) + panel_offset(row + lane_index() % 16, column + lane_index() / 16 * 8);
  Operand a;
  if constexpr (Transposed) {  // each 8 x 8 quarter is transposed, and two of them change places
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %2, %1, %3}, [%4];"
                 : "=r"(a.pairs[0]), "=r"(a.pairs[1]), "=r"(a.pairs[2]), "=r"(a.pairs[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a.pairs[0]), "=r"(a.pairs[1]), "=r"(a.pairs[2]), "=r"(a.pairs[3])
                 : "r"(address)
                 : "memory");
  }
  return a;
}

/// Turing's mma: 16 x 8 sums += 16 x 8 by 8 x 8 halves. It has none for bfloat16, so there the
/// lanes pass their pairs around and multiply them as floats.
template <class T>
__device__ void turing_mma(float* sums, uint32_t a_upper, uint32_t a_lower, uint32_t b) {
  if constexpr (std::is_same_v<T, kj::float16>) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a_upper), "r"(a_lower), "r"(b));
  } else {
#pragma unroll 1
    for (int pair = 0; pair < 4; ++pair) {
      const auto from_quad = [&](uint32_t halves, int quad) {
        return widen(same_bits<Pack<T, 2>>(__shfl_sync(kAllLanes, halves, 4 * quad + pair)));
      };
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const auto left = from_quad(i < 2 ? a_upper : a_lower, lane_index() / 4);
        const auto right = from_quad(b, Fragment<8>::column(i));
        sums[i] = fmaf(left.at[1], right.at[1], fmaf(left.at[0], right.at[0], sums[i]));
      }
    }
  }
}

/// The 16 columns of sums from `column` on += a * transpose(b).
template <class T, int Columns>
__device__ void multiply_transposed(Fragment<Columns>& sums, int column, const Operand& a,
                                    const Operand& b) {
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    float* to = &sums.at[column / 2 + 4 * side];
#if __CUDA_ARCH__ < 800
    turing_mma<T>(to, a.pairs[0], a.pairs[1], b.pairs[side]);
    turing_mma<T>(to, a.pairs[2], a.pairs[3], b.pairs[side + 2]);
#else
    if constexpr (std::is_same_v<T, kj::float16>) {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(to[0]), "+f"(to[1]), "+f"(to[2]), "+f"(to[3])
          : "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3]), "r"(b.pairs[side]),
            "r"(b.pairs[side + 2]));
    } else {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(to[0]), "+f"(to[1]), "+f"(to[2]), "+f"(to[3])
          : "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3]), "r"(b.pairs[side]),
            "r"(b.pairs[side + 2]));
    }
#endif
  }
}

}  // namespace kjudge::kernels
