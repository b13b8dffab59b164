// Chooses a mutant's fault at run time, so that one build serves all of a task's faults. The
// environment variable FAULT holds the fault's position in the mutant's list.
#pragma once

#include "portable.hpp"

static int fault_on_host;
#ifdef __CUDACC__
static __device__ int fault_on_gpu;

static __global__ void set_fault(int fault) { fault_on_gpu = fault; }
#endif

/// The first step of kj_solve.
static inline void plant_fault([[maybe_unused]] const kj_call* call) {
  const char* position = std::getenv("FAULT");
  fault_on_host = position == nullptr ? 0 : static_cast<int>(std::strtol(position, nullptr, 10));
#ifdef __CUDACC__
  set_fault<<<1, 1, 0, kj::stream(call)>>>(fault_on_host);
#endif
}

ON_DEVICE static inline bool has(int fault) {
#ifdef __CUDA_ARCH__
  return fault == fault_on_gpu;
#else
  return fault == fault_on_host;
#endif
}
