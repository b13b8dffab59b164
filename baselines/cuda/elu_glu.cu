// The plain way: one thread per output element.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;

template <class T>
__global__ void elu_glu(const T* x, T* y, int64_t count, int64_t half, float alpha) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int64_t row = i / half;
  const int64_t column = i % half;
  const float a = x[row * 2 * half + column];
  const float b = x[row * 2 * half + half + column];
  y[i] = (a > 0 ? a : alpha * (expf(a) - 1)) * b;
}

template <class T>
kj_status solve(const kj_call* call) {
  const kj_tensor& y = call->outputs[0];
  const int64_t count = kj_elements(&y);
  if (count == 0) return KJ_OK;
  const auto blocks = static_cast<unsigned>((count + kThreads - 1) / kThreads);
  elu_glu<<<blocks, kThreads, 0, kj::stream(call)>>>(kj::input<T>(call), kj::output<T>(call), count,
                                                     y.shape[y.ndim - 1],
                                                     static_cast<float>(call->params[0]));
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
