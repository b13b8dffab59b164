// A record from a file, which anyone may have written or changed.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kjudge {

inline constexpr size_t kMaxRecordBytes = size_t{256} << 20;

/// Parses the text, checks that its figures can be true, and derives those that the least record
/// leaves out. Throws UsageError, naming the file and the field.
Record open_record(const std::string& text, const std::string& file_name);

Record load_record(const std::string& path);

}  // namespace kjudge
