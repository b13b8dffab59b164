// What the judge needs of a device. The cpu and cuda folders each implement it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "device/activity.hpp"
#include "device/comparison.hpp"
#include "device/shared_memory.hpp"
#include "device/view.hpp"
#include "problem/distribution.hpp"
#include "record/environment.hpp"

namespace kjudge {

/// The device reported an error, and may be unusable from here on.
struct DeviceFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A launch was refused. The device is unharmed.
struct LaunchError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Memory that should still equal `original`, or if that is null, hold `filler` in every byte.
struct Watched {
  Bytes bytes;
  const std::byte* original = nullptr;
  uint8_t filler = 0;
};

/// One sample. Each step queues its work on the device's stream.
struct SamplePlan {
  const char* name = "";  ///< of the NVTX range around the call
  std::function<void()> prepare;
  std::function<void()> call;
  std::function<void()> capture;
  double hold_us = 0;  ///< the longest that the stream may be held; 0 for no hold
  /// If set, time a wait for the whole device, begun this long after the stop event.
  std::optional<double> probe_after_us;
};

struct Reading {
  double time_us = 0;
  double host_us = 0;  ///< how long the call took to return
  bool hold_expired = false;
  std::optional<double> idle_gap_us;  ///< how long that wait took
  bool pinned_cache = false;          ///< the call left a persisting-L2 window on the stream
};

/// Operations that return nothing may only be queued; those that return something wait.
class Device {
 public:
  virtual ~Device() = default;

  virtual const Environment& environment() const = 0;
  /// Whether work is queued on a stream, rather than done before a call returns.
  virtual bool asynchronous() const = 0;
  virtual void* stream() const = 0;
  virtual void wait_idle() = 0;
  /// Waits a moment for other processes' work on the device to end. False if it may not have.
  virtual bool await_quiet() = 0;

  virtual size_t free_bytes() const = 0;
  /// Aligned to 256 bytes. Throws OutOfMemory.
  virtual Bytes allocate(size_t size) = 0;
  virtual void release(Bytes bytes) noexcept = 0;
  /// Memory that another process can map: new, or with a descriptor, that process's. Throws
  /// OutOfMemory or CannotShare.
  virtual std::unique_ptr<SharedMemory> share(size_t size, Descriptor existing) = 0;
  virtual void upload(Bytes to, const void* from) = 0;
  virtual void download(void* to, Bytes from) = 0;

  /// Repeats the word by address, so any start and size will do.
  virtual void fill(Bytes to, uint32_t word) = 0;
  /// Both are aligned to 16 bytes. Copies from the end if `backwards`.
  virtual void copy(Bytes to, const std::byte* from, bool backwards) = 0;
  virtual void generate(const InputRecipe& recipe, void* to) = 0;
  /// Copies the view into row-major order, from the end if `backwards`.
  virtual void gather(const View& from, Bytes to, bool backwards) = 0;

  /// Per region, the offset of the first changed byte, or -1.
  virtual std::vector<int64_t> find_changes(std::span<const Watched> regions) = 0;
  virtual Tally compare(const Comparison& job) = 0;

  /// The floor: plain streaming kernels that read each input and write each output once.
  virtual int floor_variants() const = 0;
  virtual void run_floor(int variant, std::span<const Bytes> inputs,
                         std::span<const Bytes> outputs) = 0;

  /// Returns, or throws what a step threw, once the device is idle.
  virtual Reading take_sample(const SamplePlan& plan) = 0;

  /// The most operations a second in products of `type`, which is a dtype's name in PyTorch or
  /// "tf32". Each type is measured once, in a few milliseconds. Nothing if it cannot be.
  std::optional<double> peak(const std::string& type) {
    if (!peaks_.contains(type)) peaks_[type] = measure_peak(type);
    return peaks_[type];
  }

  /// What the idle device has done since the previous look. The first look starts the tracing,
  /// which slows every later launch in this process. Throws CannotTrace.
  virtual Activity take_activity() = 0;

 private:
  virtual std::optional<double> measure_peak(const std::string& type) = 0;

  std::map<std::string, std::optional<double>> peaks_;
};

/// Why a GPU that exists does not open. It is no reason to fall back on the cpu device.
inline constexpr const char* kExclusiveMode =
    "the GPU admits no further process, as in exclusive-process mode, and kjudge needs two; set "
    "its compute mode to Default (nvidia-smi -c 0, as root), or run under CUDA's MPS";

/// `kind` is "cpu" or "cuda". Throws MachineError, saying why the device cannot be used.
std::unique_ptr<Device> open_device(const std::string& kind);

/// Owns device memory.
class Buffer {
 public:
  Buffer(Device& device, size_t size) : device_(&device), bytes_(device.allocate(size)) {}
  Buffer(Buffer&& other) noexcept : device_(other.device_), bytes_(other.bytes_) {
    other.bytes_ = {};
  }
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer() { device_->release(bytes_); }

  Bytes bytes() const { return bytes_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.data);
  }

 private:
  Device* device_;
  Bytes bytes_;
};

}  // namespace kjudge

/// The entry point of libkjudge_cuda.so, which is loaded on demand so that nothing else needs CUDA.
extern "C" KJ_EXPORT kjudge::Device* kjudge_open_cuda();
