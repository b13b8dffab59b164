// One item of a task.json's "params".
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "problem/task.hpp"

namespace kjudge {

/// Throws UsageError.
Parameter read_parameter(const nlohmann::json& object);

}  // namespace kjudge
