// The plain way: one block per row, which reads it once for the maximum and once for the sum.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;
constexpr int64_t kMostBlocks = INT32_MAX;
constexpr int64_t kIgnored = -100;
/// A float32 sum of millions of terms stops growing, so longer rows are summed in float64.
constexpr int64_t kLongestFloatRow = int64_t{65536} * kThreads;

/// Every thread gets the result.
template <class Combine>
__device__ float block_reduce(float mine, Combine combine) {
  __shared__ float totals[kThreads];
  const int thread = threadIdx.x;
  __syncthreads();  // every thread has read the last result
  totals[thread] = mine;
  __syncthreads();
  for (int step = kThreads / 2; step > 0; step /= 2) {
    if (thread < step) totals[thread] = combine(totals[thread], totals[thread + step]);
    __syncthreads();
  }
  return totals[0];
}

template <class T, class Sum>
__global__ void cross_entropy(const T* logits, const int64_t* targets, float* losses, int64_t rows,
                              int64_t classes) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const T* values = logits + row * classes;
    float largest = -INFINITY;
    for (int64_t i = threadIdx.x; i < classes; i += kThreads) largest = fmaxf(largest, values[i]);
    largest = block_reduce(largest, [](float a, float b) { return fmaxf(a, b); });

    Sum mine = 0;
    for (int64_t i = threadIdx.x; i < classes; i += kThreads)
      mine += expf(float(values[i]) - largest);
    const float sum = block_reduce(mine, [](float a, float b) { return a + b; });

    if (threadIdx.x != 0) continue;
    const int64_t target = targets[row];
    losses[row] = target == kIgnored ? 0 : largest - float(values[target]) + logf(sum);
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t classes = call->inputs[0].shape[1];
  if (rows == 0) return KJ_OK;
  const auto blocks = static_cast<unsigned>(rows < kMostBlocks ? rows : kMostBlocks);
  const auto kernel =
      classes > kLongestFloatRow ? cross_entropy<T, double> : cross_entropy<T, float>;
  kernel<<<blocks, kThreads, 0, kj::stream(call)>>>(
      kj::input<T>(call, 0), kj::input<int64_t>(call, 1), kj::output<float>(call), rows, classes);
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
