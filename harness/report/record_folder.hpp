// A folder of records as one record, for the commands that take one.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kjudge {

/// The record in a file, or every result of the records at any depth in a folder. Throws
/// UsageError if one is damaged, if there are none, or if their devices differ.
Record load_records(const std::string& path);

}  // namespace kjudge
