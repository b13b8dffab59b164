// The kernels that set up a sample. They are kernels, not copy-engine work, so that they are
// ordered and cached just as a submission's own work is.
#pragma once

#include "device/device.hpp"

namespace kjudge::gpu {

void fill(Bytes to, uint32_t word);
void copy(Bytes to, const std::byte* from, bool backwards);
void generate(const InputRecipe& recipe, void* to);
void gather(const View& from, Bytes to, bool backwards);

}  // namespace kjudge::gpu
