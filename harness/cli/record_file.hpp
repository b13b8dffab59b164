// Where --json goes.
#pragma once

#include "run/request.hpp"

namespace kjudge {

/// Before the run. Throws UsageError if the path cannot be written, or is one of the run's inputs.
void check_record_path(const std::string& path, const Request& request);

/// If the path fails after all, the record is kept elsewhere and MachineError says where.
void save_record(const Record& record, const std::string& path);

}  // namespace kjudge
