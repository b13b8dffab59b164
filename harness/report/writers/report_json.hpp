// What kjudge's reports in JSON have in common.
#pragma once

#include <string>

#include "record/encode.hpp"

namespace kjudge {

/// `content` after the report's kind and version. "kjudge" comes first, so that a search for
/// records knows to pass over the file.
Json report_json(const char* kind, const Json& content);

std::string indented(const Json& json);

}  // namespace kjudge
