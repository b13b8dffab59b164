// One list of fields per struct, which serves both to write it as JSON and to read it back.
//
// A struct takes part by having `void fields(auto& visit, Struct& value)` in its namespace, which
// makes one of these calls for each member:
//
//   visit(key, member)           if the JSON lacks the key, the member keeps its default
//   visit.required(key, member)  JSON that lacks the key is refused
//   visit.flatten(key, member)   an optional struct whose fields lie beside its owner's, and which
//                                is present if `key` is
#pragma once

#include "record/decode.hpp"
#include "record/encode.hpp"
