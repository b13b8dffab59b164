// top_k.py, with one block for each row. Each thread holds the best of its own columns. In each of
// k rounds the block takes the best of those, and only the thread that gave it looks again.
//
// inputs[0] is x: float32 [2048, 4096]
// outputs[0] is y0, the values: float32 [2048, 8]
// outputs[1] is y1, their columns: int64 [2048, 8]
// params[0] is k
#include <kjudge.h>

#ifndef BLOCK
#define BLOCK 256  // a multiple of 32; try --sweep BLOCK=128,256,512
#endif

namespace {

/// Larger for a larger value, and among equal values for an earlier column. No element's is 0.
using Key = unsigned long long;

__device__ Key key_of(float value, unsigned column) {
  const unsigned bits = __float_as_uint(value);
  const unsigned rising = bits >> 31 != 0 ? ~bits : bits | 1U << 31;
  return Key{rising} << 32 | ~column;
}

__device__ Key best_below(Key limit, const float* row, unsigned columns) {
  Key best = 0;
  for (unsigned column = threadIdx.x; column < columns; column += BLOCK) {
    const Key key = key_of(row[column], column);
    if (key < limit) best = max(best, key);
  }
  return best;
}

__device__ Key block_max(Key key) {
  __shared__ Key of_warps[BLOCK / 32];
  for (int step = 16; step > 0; step /= 2) key = max(key, __shfl_xor_sync(~0U, key, step));
  __syncthreads();  // every thread has read the last round's
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = key;
  __syncthreads();
  for (const Key other : of_warps) key = max(key, other);
  return key;
}

__global__ void select_largest(const float* x, float* values, int64_t* places, unsigned columns,
                               int64_t k) {
  const float* row = x + blockIdx.x * int64_t{columns};
  Key own = best_below(~Key{0}, row, columns);
  for (int64_t rank = 0; rank < k; ++rank) {
    if (block_max(own) != own) continue;
    const unsigned column = ~static_cast<unsigned>(own);
    values[blockIdx.x * k + rank] = row[column];
    places[blockIdx.x * k + rank] = column;
    own = best_below(own, row, columns);
  }
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  if (call->inputs[0].dtype != KJ_FLOAT32)
    return kj_report(call, KJ_UNSUPPORTED, "it takes float32 only");
  const float* x = kj::input<float>(call, 0);
  float* y0 = kj::output<float>(call, 0);
  int64_t* y1 = kj::output<int64_t>(call, 1);
  const auto k = static_cast<int64_t>(call->params[0]);
  if (kj_elements(&call->outputs[0]) == 0) return KJ_OK;
  const auto rows = static_cast<unsigned>(call->inputs[0].shape[0]);
  const auto columns = static_cast<unsigned>(call->inputs[0].shape[1]);
  select_largest<<<rows, BLOCK, 0, kj::stream(call)>>>(x, y0, y1, columns, k);
  return kj::cuda_status(call);
}
