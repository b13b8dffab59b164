#include "device/cuda/tracer.cuh"

#ifdef KJUDGE_HAS_CUPTI

#include <cuda_occupancy.h>
#include <cupti_activity.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <execinfo.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <unordered_map>

#include "device/cuda/runtime.cuh"
#include "device/launch_origin.hpp"

namespace kjudge::gpu {
namespace {

// Each later version of these records only appends members, so any CUPTI since 12.0 fills them.
using KernelActivity = CUpti_ActivityKernel9;
using MemoryActivity = CUpti_ActivityMemory3;

constexpr size_t kBufferBytes = 1 << 20;
/// Between two looks. A call that launches more is not listed, since the list would be partial.
constexpr size_t kMostLaunches = 200000;

std::string demangled(const char* name) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), &std::free);
  // A plain name such as "f" would be read as that of a type.
  return text && std::string_view(name).starts_with("_Z") ? text.get() : name;
}

double duration_us(uint64_t start_ns, uint64_t end_ns) {
  return end_ns > start_ns ? static_cast<double>(end_ns - start_ns) / 1e3 : 0;
}

void add_occupancy(const cudaDeviceProp& gpu, const KernelActivity& launch, TracedKernel& kernel) {
  cudaFuncAttributes function{};
  function.maxThreadsPerBlock = gpu.maxThreadsPerBlock;
  function.numRegs = launch.registersPerThread;
  function.sharedSizeBytes = launch.staticSharedMemory;
  function.maxDynamicSharedSizeBytes = launch.dynamicSharedMemory;
  const cudaOccDeviceProp device(gpu);
  const cudaOccFuncAttributes attributes(function);
  cudaOccDeviceState state;
  if (launch.isSharedMemoryCarveoutRequested != 0)
    state.carveoutConfig = launch.sharedMemoryCarveoutRequested;
  cudaOccResult found{};
  const int threads = launch.blockX * launch.blockY * launch.blockZ;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&found, &device, &attributes, &state, threads,
                                              launch.dynamicSharedMemory) != CUDA_OCC_SUCCESS) {
    return;
  }
  const int64_t resident =
      found.activeBlocksPerMultiprocessor * divide_up(threads, gpu.warpSize) * gpu.warpSize;
  kernel.occupancy = static_cast<double>(resident) / gpu.maxThreadsPerMultiProcessor;
  if (resident == gpu.maxThreadsPerMultiProcessor) return;
  kernel.limited_by = (found.limitingFactors & OCC_LIMIT_SHARED_MEMORY) != 0 ? "shared memory"
                      : (found.limitingFactors & OCC_LIMIT_REGISTERS) != 0   ? "registers"
                                                                             : "block size";
}

/// There is one in a process, and it never stops: detaching CUPTI is unsafe while CUDA graphs
/// exist. CUPTI calls it from threads of its own.
class Tracer {
 public:
  static Tracer& get() {
    static Tracer& tracer = *new Tracer;  // CUPTI may still call it while the process exits
    return tracer;
  }

  Activity take() {
    if (!started_) start();
    // Forced, or one record that is still open would hold back its whole buffer.
    require(flush_(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    const std::scoped_lock lock(mutex_);
    Activity activity;
    for (auto& [correlation, kernel] : std::exchange(launches_, {})) {
      // A graph's kernels have no launch of their own, but were run singly before its capture.
      if (const auto found = origins_.find(correlation); found != origins_.end())
        origins_by_name_[kernel.name] = found->second;
      if (kernel.origin.empty()) kernel.origin = origins_by_name_[kernel.name];
      if (is_generated_by_pytorch(kernel.name)) kernel.origin = "PyTorch";
      activity.launches.push_back(std::move(kernel));
    }
    origins_.clear();
    for (const auto& [time, change] : std::exchange(memory_, {})) activity.memory.push_back(change);
    if (activity.launches.size() >= kMostLaunches)
      throw CannotTrace("the call has over " + std::to_string(kMostLaunches) + " launches");
    return activity;
  }

 private:
  template <class Function>
  Function* function(const char* name) const {
    auto* found = reinterpret_cast<Function*>(::dlsym(library_, name));
    if (found == nullptr) throw CannotTrace(std::string("CUPTI does not define ") + name);
    return found;
  }
#define KJ_CUPTI(name) function<decltype(name)>(#name)

  void require(CUptiResult result) const {
    if (result == CUPTI_SUCCESS) return;
    const char* text = "an unknown error";
    KJ_CUPTI(cuptiGetResultString)(result, &text);
    throw CannotTrace(std::string("CUPTI reports ") + text);
  }

  /// By its versioned name, which finds the copy that PyTorch has loaded, if there is one.
  void start() {
    const std::string name = "libcupti.so." + std::to_string(CUDART_VERSION / 1000);
    library_ = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) throw CannotTrace(::dlerror());
    flush_ = KJ_CUPTI(cuptiActivityFlushAll);
    next_record_ = KJ_CUPTI(cuptiActivityGetNextRecord);
    CUpti_SubscriberHandle subscriber = nullptr;
    require(KJ_CUPTI(cuptiSubscribe)(&subscriber, on_call, nullptr));
    check(cudaGetDeviceProperties(&gpu_, 0));
    for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API})
      require(KJ_CUPTI(cuptiEnableDomain)(1, subscriber, domain));
    require(KJ_CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer));
    for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                            CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2}) {
      require(KJ_CUPTI(cuptiActivityEnable)(kind));
    }
    started_ = true;
  }

  static void CUPTIAPI on_call(void* /*data*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                               const void* details) {
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) return;
    const auto& call = *static_cast<const CUpti_CallbackData*>(details);
    if (call.callbackSite != CUPTI_API_ENTER || call.functionName == nullptr) return;
    const std::string_view name = call.functionName;
    if (name.find("Launch") != name.npos && name.find("Kernel") != name.npos)
      get().note_origin(call.correlationId);
  }

  void note_origin(uint32_t correlation) {
    std::array<void*, 32> frames{};
    const int count = ::backtrace(frames.data(), frames.size());
    for (int i = 0; i < count; ++i) {
      if (const std::optional<std::string_view> origin = origin_at(frames[i])) {
        const std::scoped_lock lock(mutex_);
        if (origins_.size() < kMostLaunches) origins_.emplace(correlation, *origin);
        return;
      }
    }
  }

  /// Remembered, since dladdr goes through all the symbols of a library.
  static std::optional<std::string_view> origin_at(void* address) {
    thread_local std::unordered_map<void*, std::optional<std::string_view>> known;
    const auto [place, is_new] = known.try_emplace(address);
    Dl_info library{};
    if (is_new && ::dladdr(address, &library) != 0 && library.dli_fname != nullptr)
      place->second = launch_origin(library.dli_fname);
    return place->second;
  }

  static void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
    *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
    *size = *buffer == nullptr ? 0 : kBufferBytes;
    *most_records = 0;  // as many as fit
  }

  static void CUPTIAPI read_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer,
                                   size_t /*size*/, size_t filled) {
    Tracer& tracer = get();
    for (CUpti_Activity* record = nullptr;
         filled > 0 && tracer.next_record_(buffer, filled, &record) == CUPTI_SUCCESS;) {
      tracer.read(record);
    }
    std::free(buffer);
  }

  void read(const CUpti_Activity* record) {
    const std::scoped_lock lock(mutex_);
    if (launches_.size() >= kMostLaunches) return;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      read_kernel(*reinterpret_cast<const KernelActivity*>(record));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      read_transfer("memcpy", *reinterpret_cast<const CUpti_ActivityMemcpy*>(record));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      read_transfer("memset", *reinterpret_cast<const CUpti_ActivityMemset*>(record));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
      read_memory(*reinterpret_cast<const MemoryActivity*>(record));
    }
  }

  void read_kernel(const KernelActivity& launch) {
    TracedKernel kernel;
    kernel.name = launch.name == nullptr ? "?" : demangled(launch.name);
    kernel.time_us = duration_us(launch.start, launch.end);
    kernel.grid = {launch.gridX, launch.gridY, launch.gridZ};
    kernel.block = {launch.blockX, launch.blockY, launch.blockZ};
    kernel.registers = launch.registersPerThread;
    kernel.shared_bytes = launch.staticSharedMemory + launch.dynamicSharedMemory;
    add_occupancy(gpu_, launch, kernel);
    launches_.emplace_back(uint32_t{launch.correlationId}, std::move(kernel));
  }

  template <class Transfer>
  void read_transfer(const char* name, const Transfer& transfer) {
    TracedKernel kernel;
    kernel.name = name;
    kernel.origin = "driver";
    kernel.time_us = duration_us(transfer.start, transfer.end);
    launches_.emplace_back(uint32_t{transfer.correlationId}, std::move(kernel));
  }

  void read_memory(const MemoryActivity& change) {
    if (change.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE) return;
    const bool allocates =
        change.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
    memory_.emplace(
        uint64_t{change.timestamp},
        MemoryChange{change.address, allocates ? static_cast<int64_t>(change.bytes) : 0});
  }

  bool started_ = false;
  void* library_ = nullptr;
  decltype(&cuptiActivityFlushAll) flush_ = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record_ = nullptr;
  cudaDeviceProp gpu_{};

  std::mutex mutex_;  ///< of the members below; never held during a call into CUPTI
  std::vector<std::pair<uint32_t, TracedKernel>> launches_;  ///< each with its call's correlation
  std::multimap<uint64_t, MemoryChange> memory_;             ///< by time
  std::unordered_map<uint32_t, std::string_view> origins_;   ///< by correlation
  std::unordered_map<std::string, std::string_view> origins_by_name_;
};

}  // namespace

Activity take_activity() { return Tracer::get().take(); }

}  // namespace kjudge::gpu

#else

kjudge::Activity kjudge::gpu::take_activity() {
  throw CannotTrace("this kjudge was built without CUPTI, which is a part of the CUDA toolkit");
}

#endif
