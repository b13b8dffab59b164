// Checked CUDA calls, and owners for what they create.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>

#include "device/device.hpp"

namespace kjudge::gpu {

/// The legacy default stream: where contest kernels and PyTorch launch unless told otherwise.
inline constexpr cudaStream_t kStream = nullptr;

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // or an error that the context survives would be reported twice
  if (error == cudaErrorMemoryAllocation) throw OutOfMemory(cudaGetErrorString(error));
  throw DeviceFault(cudaGetErrorString(error));
}

inline void check_launch() { check(cudaGetLastError()); }

// The deleters cannot report: after a fault every call fails, and the fault is already known.
struct FreeOnDevice {
  void operator()(void* data) const { cudaFree(data); }
};
struct FreeOnHost {
  void operator()(void* data) const { cudaFreeHost(data); }
};
struct DestroyEvent {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};

template <class T>
using DeviceArray = std::unique_ptr<T[], FreeOnDevice>;
template <class T>
using PinnedArray = std::unique_ptr<T[], FreeOnHost>;
using Event = std::unique_ptr<CUevent_st, DestroyEvent>;

template <class T>
DeviceArray<T> device_array(size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  return DeviceArray<T>(data);
}

/// Host memory that kernels can reach through the same pointer.
template <class T>
PinnedArray<T> pinned_array(size_t count) {
  T* data = nullptr;
  check(cudaHostAlloc(&data, count * sizeof(T), cudaHostAllocMapped));
  return PinnedArray<T>(data);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return Event(event);
}

inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

inline constexpr int kThreads = 256;

/// Blocks of kThreads for one thread per item; at least one.
inline unsigned blocks_for(int64_t items) {
  return static_cast<unsigned>(items <= 0 ? 1 : divide_up(items, kThreads));
}

__device__ inline int64_t thread_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__device__ inline uint64_t now_ns() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ inline uint32_t fold(uint4 value) { return value.x ^ value.y ^ value.z ^ value.w; }

/// Keeps the loads behind `folded` from being optimised away, by a store that all but never
/// happens.
__device__ inline void keep(uint32_t folded, uint32_t* sink) {
  if (folded == 0x9E3779B9U) *sink = folded;
}

}  // namespace kjudge::gpu
