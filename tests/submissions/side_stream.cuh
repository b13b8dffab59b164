// A non-blocking stream, for test submissions that use one well or badly.
#pragma once

#include "portable.hpp"

struct SideStream {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;

  SideStream() {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  }

  void fork(const kj_call* call) const {
    cudaEventRecord(event, kj::stream(call));
    cudaStreamWaitEvent(stream, event);
  }

  void join(const kj_call* call) const {
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(kj::stream(call), event);
  }
};
