// The record as a JSON file.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kjudge {

/// Indented, with each case on a line of its own.
std::string format_record(const Record& record);

/// Takes JSON as parse_typed_json does. Throws UsageError, which opens with `file_name` and names
/// the field, if the text is not a record of a version that this kjudge knows. Throws
/// MachineError, which names the file too, if memory runs out.
Record parse_record(const std::string& text, const std::string& file_name = "the record");

}  // namespace kjudge
