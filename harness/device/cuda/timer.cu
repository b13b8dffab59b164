#include "device/cuda/timer.cuh"

#include <nvtx3/nvToolsExt.h>

#include <atomic>

#include "support/stopwatch.hpp"

namespace kjudge::gpu {
namespace {

enum HoldFlag { kReleased, kExpired, kHoldFlags };

/// Keeps the stream busy while the host queues a sample. On an idle stream the start event would
/// be stamped at once, and the time that the host then takes to launch the kernel would count as
/// the kernel's. Behind this kernel, the events and the call are all queued before any of them
/// runs. The wait is bounded: a call that synchronises with the stream cannot return until the
/// hold ends, and the host ends the hold only after the call returns, so each would wait for ever.
__global__ void hold_kernel(volatile int* flags, uint64_t limit_ns) {
  const uint64_t start = now_ns();
  while (flags[kReleased] == 0) {
    if (now_ns() - start > limit_ns) {
      flags[kExpired] = 1;
      return;
    }
  }
}

/// Reading leaves clean lines. A flush by writing would leave dirty ones, and their write-back
/// would be charged to the kernel.
__global__ void flush_kernel(uint4* buffer, int64_t vectors) {
  const int64_t index = thread_index();
  if (index < vectors) keep(fold(buffer[index]), &buffer->x);
}

class Hold {
 public:
  Hold(int* flags, double limit_us) : flags_(flags) {
    flags_[kReleased] = 0;
    flags_[kExpired] = 0;
    if (limit_us <= 0) return;
    hold_kernel<<<1, 1, 0, kStream>>>(flags_, static_cast<uint64_t>(limit_us * 1e3));
    check_launch();
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { release(); }

  void release() {
    flags_[kReleased] = 1;
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
  bool expired() const { return flags_[kExpired] != 0; }

 private:
  volatile int* flags_;
};

/// Marks the call for profilers.
struct NvtxRange {
  explicit NvtxRange(const char* name) { nvtxRangePushA(name); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange() { nvtxRangePop(); }
};

}  // namespace

Timer::Timer()
    : hold_flags_(pinned_array<int>(kHoldFlags)),
      flush_vectors_(2 * int64_t{attribute(cudaDevAttrL2CacheSize)} / 16),
      flush_buffer_(device_array<uint4>(flush_vectors_)),
      has_persisting_cache_(attribute(cudaDevAttrMaxPersistingL2CacheSize) > 0) {
  check(cudaMemset(flush_buffer_.get(), 1, flush_vectors_ * sizeof(uint4)));
  check(cudaDeviceGetLimit(&fetch_bytes_, cudaLimitMaxL2FetchGranularity));
  if (has_persisting_cache_) {
    check(cudaDeviceGetLimit(&persisting_bytes_, cudaLimitPersistingL2CacheSize));
  }
}

void Timer::reset_persisting_cache() const {
  if (!has_persisting_cache_) return;
  size_t bytes = 0;
  check(cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize));
  if (bytes != persisting_bytes_) {
    check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, persisting_bytes_));
  }
  check(cudaCtxResetPersistingL2Cache());
}

/// A window left on the stream would apply to our own kernels, and pin the next call's inputs.
bool Timer::take_cache_window() const {
  if (!has_persisting_cache_) return false;
  cudaStreamAttrValue value{};
  check(cudaStreamGetAttribute(kStream, cudaStreamAttributeAccessPolicyWindow, &value));
  if (value.accessPolicyWindow.num_bytes == 0) return false;
  value = {};
  check(cudaStreamSetAttribute(kStream, cudaStreamAttributeAccessPolicyWindow, &value));
  return true;
}

void Timer::flush_cache() {
  flush_kernel<<<blocks_for(flush_vectors_), kThreads, 0, kStream>>>(flush_buffer_.get(),
                                                                     flush_vectors_);
  check_launch();
}

double Timer::wait_for_idle_gap(double after_us) const {
  cudaError_t state = cudaErrorNotReady;
  while (state == cudaErrorNotReady) state = cudaEventQuery(stop_.get());
  check(state);
  // Any wait also trims memory pools and prints what kernels printed. This one takes that cost.
  check(cudaStreamSynchronize(kStream));
  for (const Stopwatch pause; pause.microseconds() < after_us;) continue;
  const Stopwatch gap;
  check(cudaDeviceSynchronize());
  return gap.microseconds();
}

void Timer::reset_cache_settings() const {
  size_t bytes = 0;
  check(cudaDeviceGetLimit(&bytes, cudaLimitMaxL2FetchGranularity));
  if (bytes != fetch_bytes_)
    check(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, fetch_bytes_));
  cudaFuncCache preference = cudaFuncCachePreferNone;
  check(cudaDeviceGetCacheConfig(&preference));
  if (preference != cudaFuncCachePreferNone)
    check(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
}

Reading Timer::take_sample(const SamplePlan& plan) {
  reset_cache_settings();
  reset_persisting_cache();
  Reading reading;
  Hold hold(hold_flags_.get(), plan.hold_us);
  plan.prepare();
  flush_cache();
  check(cudaEventRecord(start_.get(), kStream));
  cudaError_t launch = cudaSuccess;
  try {
    {
      const NvtxRange range(plan.name);
      const Stopwatch host_clock;
      plan.call();
      reading.host_us = host_clock.microseconds();
    }
    launch = cudaGetLastError();
    check(cudaEventRecord(stop_.get(), kStream));
    if (plan.probe_after_us) {  // the capture waits, since its own time would hide the gap
      hold.release();
      reading.idle_gap_us = wait_for_idle_gap(*plan.probe_after_us);
    }
    plan.capture();
  } catch (...) {
    hold.release();
    check(cudaDeviceSynchronize());  // a fault is the deeper cause, if there is one
    cudaGetLastError();
    take_cache_window();
    throw;
  }
  hold.release();
  check(cudaDeviceSynchronize());
  reading.pinned_cache = take_cache_window();
  // Also afterwards, since the baseline is timed next, in a process that cannot undo this one's.
  reset_cache_settings();
  reset_persisting_cache();
  if (launch != cudaSuccess) throw LaunchError(cudaGetErrorString(launch));

  float time_ms = 0;
  check(cudaEventElapsedTime(&time_ms, start_.get(), stop_.get()));
  reading.time_us = time_ms * 1e3;
  reading.hold_expired = hold.expired();
  return reading;
}

}  // namespace kjudge::gpu
