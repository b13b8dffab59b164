// GPU memory that two processes map.
#pragma once

#include <memory>

#include "device/shared_memory.hpp"

namespace kjudge::gpu {

/// New memory, or with a descriptor, another process's. Throws OutOfMemory or CannotShare.
std::unique_ptr<SharedMemory> share_memory(size_t size, Descriptor existing);

}  // namespace kjudge::gpu
