// KernelBench's format: one Python file with Model, get_inputs and get_init_inputs.
#pragma once

#include <string>

#include "formats/formats.hpp"

namespace kjudge {

/// Its cases are the variants of its inputs. `usual_mode` applies if the query names none. Throws
/// UsageError.
ProblemSpec read_pytorch_reference(const fs::path& file, const ProblemQuery& query,
                                   const std::string& usual_mode);

}  // namespace kjudge
