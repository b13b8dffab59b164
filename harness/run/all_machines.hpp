// Every device that a choice stands for, for the commands that judge many submissions.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "run/machine.hpp"

namespace kjudge {

/// Every visible GPU that opens, or the one device that the spec names. `prepare` may refuse a
/// machine by throwing MachineError. Throws that if none is left.
std::vector<std::unique_ptr<Machine>> open_machines(MachineSpec spec, Events& events,
                                                    const std::function<void(Machine&)>& prepare);

}  // namespace kjudge
