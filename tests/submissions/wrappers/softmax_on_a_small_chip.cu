// softmax2d as it is planned for a T4: no clusters, and 64 KiB of shared memory.
#include "cuda/softmax2d/softmax.cuh"

using namespace kjudge::kernels;

constexpr Chip kChip{.processors = 40, .shared_bytes = 64 << 10};

size_t kj_workspace_bytes(const kj_call* call) { return softmax::workspace_bytes(call, kChip); }

kj_status kj_solve(const kj_call* call) { return softmax::solve(call, kChip); }
