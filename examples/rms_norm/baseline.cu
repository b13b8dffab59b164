// The plain way: one block per row, with a tree reduction in shared memory.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;

template <class T>
__global__ void rms_norm(const T* x, const T* weight, T* y, int64_t width, float eps) {
  __shared__ float sums[kThreads];
  const int thread = threadIdx.x;
  x += blockIdx.x * width;
  y += blockIdx.x * width;
  float sum = 0;
  for (int64_t i = thread; i < width; i += kThreads) sum += float(x[i]) * float(x[i]);
  sums[thread] = sum;
  __syncthreads();
  for (int step = kThreads / 2; step > 0; step /= 2) {
    if (thread < step) sums[thread] += sums[thread + step];
    __syncthreads();
  }
  const float scale = rsqrtf(sums[0] / static_cast<float>(width) + eps);
  for (int64_t i = thread; i < width; i += kThreads) y[i] = float(x[i]) * scale * float(weight[i]);
}

template <class T>
kj_status solve(const kj_call* call) {
  if (kj_elements(call->outputs) == 0) return KJ_OK;
  const int64_t* shape = call->inputs[0].shape;
  if (shape[0] > INT32_MAX)
    return kj_report(call, KJ_UNSUPPORTED, "more rows than a grid has blocks");
  rms_norm<<<static_cast<unsigned>(shape[0]), kThreads, 0, kj::stream(call)>>>(
      kj::input<T>(call, 0), kj::input<T>(call, 1), kj::output<T>(call), shape[1],
      static_cast<float>(call->params[0]));
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
