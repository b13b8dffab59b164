// The record as a JSON file.
#pragma once

#include <string>
#include <string_view>

#include "report/record.hpp"

namespace kjudge {

/// Indented, with each case on a line of its own.
std::string format_record(const Record& record);

/// Throws UsageError if the text is not a record of a version that this kjudge knows.
Record parse_record(std::string_view text);

}  // namespace kjudge
