#include "device/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "device/device.hpp"

namespace kjudge {
namespace {

/// Sealed, so that a worker cannot shrink the file and crash the checker.
Descriptor new_memory_file(size_t size) {
  Descriptor file(::memfd_create("kjudge-tensors", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0 ||
      ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw OutOfMemory(std::strerror(errno));
  }
  return file;
}

/// It lies between two inaccessible pages, so that a long overrun faults.
class HostMemory final : public SharedMemory {
 public:
  HostMemory(size_t size, Descriptor file) : size_(size), file_(std::move(file)) {
    void* base = ::mmap(nullptr, mapped_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is inside MAP_FAILED
    if (base == MAP_FAILED) throw OutOfMemory(std::strerror(errno));
    data_ = static_cast<std::byte*>(base) + page_bytes_;
    if (::mmap(data_, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_.get(), 0) !=
        data_) {
      const std::string reason = std::strerror(errno);
      ::munmap(base, mapped_bytes());
      throw OutOfMemory(reason);
    }
  }
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory() override { ::munmap(data_ - page_bytes_, mapped_bytes()); }

  Bytes bytes() const override { return {data_, size_}; }
  int descriptor() const override { return file_.get(); }

 private:
  size_t mapped_bytes() const { return size_ + 3 * page_bytes_; }

  size_t page_bytes_ = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  size_t size_;
  Descriptor file_;
  std::byte* data_ = nullptr;
};

}  // namespace

std::unique_ptr<SharedMemory> share_host_memory(size_t size, Descriptor existing) {
  size = std::max<size_t>(size, 1);
  return std::make_unique<HostMemory>(size, existing ? std::move(existing) : new_memory_file(size));
}

}  // namespace kjudge
