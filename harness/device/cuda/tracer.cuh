// Lists what the GPU does, through CUPTI, which is loaded only when it is first needed.
#pragma once

#include "device/activity.hpp"

namespace kjudge::gpu {

/// As Device::take_activity.
Activity take_activity();

}  // namespace kjudge::gpu
