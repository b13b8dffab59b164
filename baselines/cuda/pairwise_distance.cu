// The plain way: one block per row, with a tree reduction in shared memory.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;
constexpr int64_t kMostBlocks = INT32_MAX;
/// A float32 sum of millions of terms stops growing, so longer rows are summed in float64.
constexpr int64_t kLongestFloatRow = int64_t{65536} * kThreads;

__device__ float term(float difference, float p) {
  if (p == 2) return difference * difference;
  return p == 1 || isinf(p) ? fabsf(difference) : powf(fabsf(difference), p);
}

template <class Sum>
__device__ Sum combine(Sum a, Sum b, float p) {
  if (!isinf(p)) return a + b;
  return a > b || isnan(a) ? a : b;  // fmaxf would drop a NaN
}

template <class T, class Sum>
__global__ void pairwise_distance(const T* x1, const T* x2, T* y, int64_t rows, int64_t width,
                                  float p, float eps) {
  __shared__ float totals[kThreads];
  const int thread = threadIdx.x;
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    Sum total = 0;
    for (int64_t i = row * width + thread; i < (row + 1) * width; i += kThreads) {
      total = combine<Sum>(total, term(float(x1[i]) - float(x2[i]) + eps, p), p);
    }
    totals[thread] = static_cast<float>(total);
    __syncthreads();
    for (int step = kThreads / 2; step > 0; step /= 2) {
      if (thread < step) totals[thread] = combine(totals[thread], totals[thread + step], p);
      __syncthreads();
    }
    if (thread != 0) continue;
    if (p == 2) {
      y[row] = sqrtf(totals[0]);
    } else {
      y[row] = p == 1 || isinf(p) ? totals[0] : powf(totals[0], 1 / p);
    }
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  if (rows == 0) return KJ_OK;
  const auto blocks = static_cast<unsigned>(rows < kMostBlocks ? rows : kMostBlocks);
  const int64_t width = call->inputs[0].shape[1];
  const auto kernel =
      width > kLongestFloatRow ? pairwise_distance<T, double> : pairwise_distance<T, float>;
  kernel<<<blocks, kThreads, 0, kj::stream(call)>>>(
      kj::input<T>(call, 0), kj::input<T>(call, 1), kj::output<T>(call), rows, width,
      static_cast<float>(call->params[0]), static_cast<float>(call->params[1]));
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
