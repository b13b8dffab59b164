// The cpu device's floor.
#pragma once

#include "device/device.hpp"

namespace kjudge {

/// Reads every input once and writes every output once, the two side by side as a kernel would.
void stream_on_host(std::span<const Bytes> inputs, std::span<const Bytes> outputs, bool threaded);

}  // namespace kjudge
