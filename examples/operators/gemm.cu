// gemm.py, in square tiles through shared memory. A block's 16 x 16 threads each sum a patch of the
// tile in registers. It uses no tensor core.
//
// inputs[0] is a: float32 [2048, 1024]
// inputs[1] is b: float32 [1024, 2048]
// outputs[0] is y: float32 [2048, 2048]
#include <kjudge.h>

#ifndef TILE
#define TILE 64  // a multiple of 16; try --sweep TILE=32,64,128
#endif

namespace {

constexpr int kSide = 16;  // of a block, and the depth of one step along k
constexpr int kThreads = kSide * kSide;
constexpr int kPatch = TILE / kSide;

__global__ void __launch_bounds__(kThreads)
    multiply(const float* a, const float* b, float* y, int64_t m, int64_t n, int64_t k) {
  __shared__ float a_tile[TILE][kSide + 1];  // the padding puts its rows in different banks
  __shared__ float b_tile[kSide][TILE];
  const int down = threadIdx.y;
  const int across = threadIdx.x;
  const int64_t row = blockIdx.y * int64_t{TILE} + down;
  const int64_t column = blockIdx.x * int64_t{TILE} + across;
  float sums[kPatch][kPatch] = {};
  for (int64_t start = 0; start < k; start += kSide) {
#pragma unroll
    for (int at = 0; at < TILE; at += kSide) {
      const bool in_a = row + at < m && start + across < k;
      const bool in_b = start + down < k && column + at < n;
      a_tile[down + at][across] = in_a ? a[(row + at) * k + start + across] : 0;
      b_tile[down][across + at] = in_b ? b[(start + down) * n + column + at] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int depth = 0; depth < kSide; ++depth) {
#pragma unroll
      for (int i = 0; i < kPatch; ++i) {
#pragma unroll
        for (int j = 0; j < kPatch; ++j)
          sums[i][j] += a_tile[down + i * kSide][depth] * b_tile[depth][across + j * kSide];
      }
    }
    __syncthreads();  // before the next step overwrites the tiles
  }
#pragma unroll
  for (int i = 0; i < kPatch; ++i) {
#pragma unroll
    for (int j = 0; j < kPatch; ++j) {
      if (row + i * kSide < m && column + j * kSide < n)
        y[(row + i * kSide) * n + column + j * kSide] = sums[i][j];
    }
  }
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  if (call->inputs[0].dtype != KJ_FLOAT32)
    return kj_report(call, KJ_UNSUPPORTED, "it takes float32 only");
  const float* a = kj::input<float>(call, 0);
  const float* b = kj::input<float>(call, 1);
  float* y = kj::output<float>(call, 0);
  const int64_t m = call->inputs[0].shape[0];
  const int64_t k = call->inputs[0].shape[1];
  const int64_t n = call->inputs[1].shape[1];
  if (m == 0 || n == 0) return KJ_OK;
  const dim3 blocks((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
  multiply<<<blocks, dim3(kSide, kSide), 0, kj::stream(call)>>>(a, b, y, m, n, k);
  return kj::cuda_status(call);
}
