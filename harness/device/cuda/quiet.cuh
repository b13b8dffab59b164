// Tells whether other processes have work on the GPU.
#pragma once

namespace kjudge::gpu {

/// False if they still have after a moment's wait, or if that cannot be told.
bool await_quiet();

}  // namespace kjudge::gpu
