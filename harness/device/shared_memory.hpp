// Memory that two processes map. It travels between them as a file descriptor.
#pragma once

#include <memory>
#include <stdexcept>

#include "support/descriptor.hpp"

namespace kjudge {

/// Device memory.
struct Bytes {
  std::byte* data = nullptr;
  size_t size = 0;
};

class SharedMemory {
 public:
  virtual ~SharedMemory() = default;

  virtual Bytes bytes() const = 0;
  /// For the other process.
  virtual int descriptor() const = 0;
};

/// The driver or the system cannot share this kind of memory.
struct CannotShare : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// New host memory, or with a descriptor, another process's. Throws OutOfMemory.
std::unique_ptr<SharedMemory> share_host_memory(size_t size, Descriptor existing);

}  // namespace kjudge
