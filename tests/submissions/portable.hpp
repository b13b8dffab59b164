// Lets a test submission be one short source for both devices.
#pragma once

#include <kjudge.h>

#include <cstdlib>
#include <cstring>

// C's header alone. C++'s would be most of the time of the hundreds of builds that the tests make.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS

#ifdef __CUDACC__
#define ON_DEVICE __host__ __device__

template <class Body>
__global__ void each_kernel(int64_t count, Body body) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

/// Calls body(i) for every i below `count`.
template <class Body>
kj_status each_on(cudaStream_t stream, int64_t count, Body body) {
  if (count > 0)
    each_kernel<<<static_cast<unsigned>((count + 255) / 256), 256, 0, stream>>>(count, body);
  return KJ_OK;
}

template <class Body>
kj_status each(const kj_call* call, int64_t count, Body body) {
  return each_on(kj::stream(call), count, body);
}

inline float* allocate_floats(int64_t count) {
  float* data = nullptr;
  cudaMalloc(&data, count * sizeof(float));
  return data;
}

/// Waits for the device.
inline void read_back(float* to, const float* from, int64_t count) {
  cudaMemcpy(to, from, count * sizeof(float), cudaMemcpyDeviceToHost);
}
#else
#define ON_DEVICE

template <class Body>
kj_status each(const kj_call* /*call*/, int64_t count, Body body) {
  for (int64_t i = 0; i < count; ++i) body(i);
  return KJ_OK;
}

inline float* allocate_floats(int64_t count) { return new float[static_cast<size_t>(count)]; }

inline void read_back(float* to, const float* from, int64_t count) {
  std::memcpy(to, from, static_cast<size_t>(count) * sizeof(float));
}
#endif

/// Rounded to float16's eleven bits. It keeps float32's range, so only precision gives it away.
ON_DEVICE inline float to_half(float value) {
  if (value != value) return value;
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits = (bits + 0x1000) & ~0x1FFFU;
  float rounded = 0;
  memcpy(&rounded, &bits, sizeof bits);
  return fabsf(rounded) == INFINITY ? value : rounded;
}

/// A right elu_glu, for submissions whose point lies elsewhere.
struct EluGlu {
  const float* x;
  float* y;
  int64_t count;
  int64_t half;
  float alpha;

  explicit EluGlu(const kj_call* call)
      : x(kj::input(call)),
        y(kj::output(call)),
        count(kj_elements(call->outputs)),
        half(call->outputs[0].shape[call->outputs[0].ndim - 1]),
        alpha(static_cast<float>(call->params[0])) {}

  ON_DEVICE float a(int64_t i) const { return x[i + i / half * half]; }
  ON_DEVICE float b(int64_t i) const { return x[i + i / half * half + half]; }
  ON_DEVICE float value(int64_t i) const {
    return (a(i) > 0 ? a(i) : alpha * (expf(a(i)) - 1)) * b(i);
  }
  ON_DEVICE void operator()(int64_t i) const { y[i] = value(i); }
};

inline kj_status solve_rightly(const kj_call* call) {
  const EluGlu elu(call);
  return each(call, elu.count, elu);
}
