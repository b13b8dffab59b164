// layer_norm.py, with one block for each row. The variance is summed around the mean, in a pass of
// its own, so that a large mean does not cancel it. The later passes find the row in the cache.
//
// inputs[0] is x: float32 [8192, 1024]
// inputs[1] is the weight norm.weight: float32 [1024]
// inputs[2] is the weight norm.bias: float32 [1024]
// outputs[0] is y: float32 [8192, 1024]
// params[0] is features, and params[1] is eps
#include <kjudge.h>

#ifndef BLOCK
#define BLOCK 256  // a multiple of 32; try --sweep BLOCK=64,128,256
#endif

namespace {

__device__ float block_sum(float value) {
  __shared__ float of_warps[BLOCK / 32];
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  __syncthreads();  // every thread has read the last sum
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  float sum = 0;
  for (const float part : of_warps) sum += part;
  return sum;
}

__global__ void normalise(const float* x, const float* norm_weight, const float* norm_bias,
                          float* y, int features, float eps) {
  x += blockIdx.x * int64_t{features};
  y += blockIdx.x * int64_t{features};
  float sum = 0;
  for (int i = threadIdx.x; i < features; i += BLOCK) sum += x[i];
  const float mean = block_sum(sum) / features;
  float squares = 0;
  for (int i = threadIdx.x; i < features; i += BLOCK) squares += (x[i] - mean) * (x[i] - mean);
  const float scale = rsqrtf(block_sum(squares) / features + eps);
  for (int i = threadIdx.x; i < features; i += BLOCK)
    y[i] = (x[i] - mean) * scale * norm_weight[i] + norm_bias[i];
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  if (call->inputs[0].dtype != KJ_FLOAT32)
    return kj_report(call, KJ_UNSUPPORTED, "it takes float32 only");
  const float* x = kj::input<float>(call, 0);
  const float* norm_weight = kj::input<float>(call, 1);
  const float* norm_bias = kj::input<float>(call, 2);
  float* y = kj::output<float>(call, 0);
  const auto features = static_cast<int>(call->params[0]);
  const auto eps = static_cast<float>(call->params[1]);
  const int64_t count = kj_elements(&call->outputs[0]);
  if (count == 0) return KJ_OK;
  const auto rows = static_cast<unsigned>(count / features);
  normalise<<<rows, BLOCK, 0, kj::stream(call)>>>(x, norm_weight, norm_bias, y, features, eps);
  return kj::cuda_status(call);
}
