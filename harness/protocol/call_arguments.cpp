#include "protocol/call_arguments.hpp"

#include "record/fields.hpp"

namespace kjudge {

void fields(auto& visit, CallArguments& it) {
  visit("packed", it.packed);
  visit("params", it.params);
}

std::string format_arguments(const CallArguments& arguments) { return compact(encode(arguments)); }

CallArguments parse_arguments(const std::string& text) {
  return text.empty() ? CallArguments() : decode_text<CallArguments>(text);
}

}  // namespace kjudge
