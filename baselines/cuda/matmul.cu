// The textbook way: a thread for each element of y, with square tiles of a and w in shared memory.
#include <kjudge_dtypes.h>

namespace {

constexpr int kTile = 32;

template <class T>
__global__ void matmul(const T* a, const T* w, T* y, int64_t m, int64_t n, int64_t k) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float w_tile[kTile][kTile + 1];  // the extra column keeps its rows in different banks
  const int64_t across = (n + kTile - 1) / kTile;
  const int64_t top = blockIdx.x / across * kTile;
  const int64_t left = blockIdx.x % across * kTile;
  const int i = threadIdx.y;
  const int j = threadIdx.x;
  float sum = 0;
  for (int64_t first = 0; first < k; first += kTile) {
    a_tile[i][j] = top + i < m && first + j < k ? float(a[(top + i) * k + first + j]) : 0;
    w_tile[i][j] = left + i < n && first + j < k ? float(w[(left + i) * k + first + j]) : 0;
    __syncthreads();
    for (int term = 0; term < kTile; ++term) sum += a_tile[i][term] * w_tile[j][term];
    __syncthreads();
  }
  if (top + i < m && left + j < n) y[(top + i) * n + left + j] = sum;
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t m = call->inputs[0].shape[0];
  const int64_t n = call->inputs[1].shape[0];
  const int64_t k = call->inputs[0].shape[1];
  const int64_t tiles = (m + kTile - 1) / kTile * ((n + kTile - 1) / kTile);
  if (tiles == 0) return KJ_OK;
  matmul<<<static_cast<unsigned>(tiles), dim3(kTile, kTile), 0, kj::stream(call)>>>(
      kj::input<T>(call, 0), kj::input<T>(call, 1), kj::output<T>(call), m, n, k);
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
