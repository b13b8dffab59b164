// A copy, which solves channel_shuffle with one group. scripts/check_timing.py times it.
//
// EXTRA is the share of the tensor that it copies twice, which slows it by about that share.
#pragma once

#include <kjudge.h>

#include <cstring>
#include <initializer_list>

#ifdef __CUDACC__
static __global__ void copy_vectors(const float4* x, float4* y, int64_t count, int64_t total) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= total) return;
  const int64_t at = i < count ? i : i - count;
  y[at] = x[at];
}
#endif

kj_status kj_solve(const kj_call* call) {
  const int64_t count = kj_elements(call->inputs) / 4;
  if (call->params[0] != 1 || call->inputs[0].dtype != KJ_FLOAT32 || count == 0 ||
      4 * count != kj_elements(call->inputs)) {
    return KJ_UNSUPPORTED;
  }
  const auto extra = static_cast<int64_t>(EXTRA * static_cast<double>(count));
#ifdef __CUDACC__
  constexpr int kThreads = 256;
  const auto blocks = static_cast<unsigned>((count + extra + kThreads - 1) / kThreads);
  copy_vectors<<<blocks, kThreads, 0, kj::stream(call)>>>(
      static_cast<const float4*>(call->inputs[0].data), static_cast<float4*>(call->outputs[0].data),
      count, count + extra);
  return kj::cuda_status(call);
#else
  for (const int64_t vectors : {count, extra})
    std::memcpy(call->outputs[0].data, call->inputs[0].data, static_cast<size_t>(16 * vectors));
  return KJ_OK;
#endif
}
