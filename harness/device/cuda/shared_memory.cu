// Uses the driver's virtual memory functions. Their handles are file descriptors, which pass
// between two sandboxes, whereas cudaIpcMemHandle needs the processes to share their namespaces.
#include "device/cuda/shared_memory.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <fcntl.h>

#include <algorithm>
#include <memory>

#include "device/cuda/runtime.cuh"

/// Calls a function of the driver, which the runtime has loaded and this library does not link.
#define KJ_DRIVER(function, ...) call_driver<decltype(function)>(#function, __VA_ARGS__)

namespace kjudge::gpu {
namespace {

template <class Function, class... Arguments>
CUresult call_driver(const char* name, Arguments... arguments) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  auto* function = reinterpret_cast<Function*>(dlsym(kDriver, name));
  return function == nullptr ? CUDA_ERROR_NOT_SUPPORTED : function(arguments...);
}

void require(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = "an unknown error";
  KJ_DRIVER(cuGetErrorString, result, &reason);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory(reason);
  throw CannotShare(reason);
}

class GpuMemory final : public SharedMemory {
 public:
  GpuMemory() = default;
  GpuMemory(const GpuMemory&) = delete;
  GpuMemory& operator=(const GpuMemory&) = delete;
  ~GpuMemory() override {
    cudaDeviceSynchronize();  // unmapping, unlike cudaFree, does not wait for kernels
    if (mapped_) KJ_DRIVER(cuMemUnmap, address_, size_);
    if (address_ != 0) KJ_DRIVER(cuMemAddressFree, address_, size_);
    if (handle_) KJ_DRIVER(cuMemRelease, *handle_);
  }

  /// Apart from the constructor, so that the destructor undoes the steps before one that fails.
  void open(size_t size, Descriptor existing) {
    check(cudaSetDevice(0));  // makes the runtime's context current for the driver's functions
    CUmemAllocationProp kind{};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    kind.requestedHandleTypes = kHandleType;
    size_t page = 0;
    require(
        KJ_DRIVER(cuMemGetAllocationGranularity, &page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    size_ = std::max<size_t>((size + page - 1) / page, 1) * page;

    CUmemGenericAllocationHandle handle = 0;
    file_ = std::move(existing);
    if (file_) {
      void* number = reinterpret_cast<void*>(static_cast<intptr_t>(file_.get()));
      require(KJ_DRIVER(cuMemImportFromShareableHandle, &handle, number, kHandleType));
      handle_ = handle;
    } else {
      require(KJ_DRIVER(cuMemCreate, &handle, size_, &kind, 0));
      handle_ = handle;
      int number = -1;
      require(KJ_DRIVER(cuMemExportToShareableHandle, &number, handle, kHandleType, 0));
      file_ = Descriptor(number);
      fcntl(number, F_SETFD, FD_CLOEXEC);
    }

    require(KJ_DRIVER(cuMemAddressReserve, &address_, size_, 0, 0, 0));
    require(KJ_DRIVER(cuMemMap, address_, size_, 0, handle, 0));
    mapped_ = true;
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    require(KJ_DRIVER(cuMemSetAccess, address_, size_, &access, 1));
  }

  Bytes bytes() const override { return {reinterpret_cast<std::byte*>(address_), size_}; }
  int descriptor() const override { return file_.get(); }

 private:
  static constexpr CUmemAllocationHandleType kHandleType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

  size_t size_ = 0;
  Descriptor file_;
  std::optional<CUmemGenericAllocationHandle> handle_;
  CUdeviceptr address_ = 0;
  bool mapped_ = false;
};

}  // namespace

std::unique_ptr<SharedMemory> share_memory(size_t size, Descriptor existing) {
  auto memory = std::make_unique<GpuMemory>();
  memory->open(size, std::move(existing));
  return memory;
}

}  // namespace kjudge::gpu
