// The plain way: one block per row, which reads it once for the mean, once for the variance and
// once to write it.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;
constexpr int64_t kMostBlocks = INT32_MAX;
/// A float32 sum of very many terms drifts, so longer rows are summed in float64.
constexpr int64_t kLongestFloatRow = int64_t{4096} * kThreads;

/// Every thread gets the total.
__device__ float block_sum(float mine) {
  __shared__ float totals[kThreads];
  __syncthreads();  // every thread has read the last total
  totals[threadIdx.x] = mine;
  __syncthreads();
  for (int step = kThreads / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) totals[threadIdx.x] += totals[threadIdx.x + step];
    __syncthreads();
  }
  return totals[0];
}

template <class T, class Sum>
__global__ void layer_norm(const T* x, const T* weight, const T* bias, T* y, int64_t rows,
                           int64_t width, float eps) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const T* values = x + row * width;
    Sum sum = 0;
    for (int64_t i = threadIdx.x; i < width; i += kThreads) sum += float(values[i]);
    const float mean = block_sum(sum) / width;

    Sum squares = 0;
    for (int64_t i = threadIdx.x; i < width; i += kThreads)
      squares += (float(values[i]) - mean) * (float(values[i]) - mean);
    const float scale = rsqrtf(block_sum(squares) / width + eps);

    for (int64_t i = threadIdx.x; i < width; i += kThreads)
      y[row * width + i] = (float(values[i]) - mean) * scale * float(weight[i]) + float(bias[i]);
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  const auto blocks = static_cast<unsigned>(rows < kMostBlocks ? rows : kMostBlocks);
  const auto kernel = width > kLongestFloatRow ? layer_norm<T, double> : layer_norm<T, float>;
  kernel<<<blocks, kThreads, 0, kj::stream(call)>>>(
      kj::input<T>(call, 0), kj::input<T>(call, 1), kj::input<T>(call, 2), kj::output<T>(call),
      rows, width, static_cast<float>(call->params[0]));
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
