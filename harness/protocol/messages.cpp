#include "protocol/messages.hpp"

#include <array>
#include <stdexcept>
#include <variant>

#include "protocol/message_fields.hpp"
#include "record/fields.hpp"

namespace kjudge {
namespace {

template <size_t kIndex = 0>
Message parse_alternative(size_t index, std::string_view body) {
  if constexpr (kIndex < std::variant_size_v<Message>) {
    if (index != kIndex) return parse_alternative<kIndex + 1>(index, body);
    return decode_text<std::variant_alternative_t<kIndex, Message>>(body);
  } else {
    throw std::runtime_error("an unknown message");
  }
}

}  // namespace

std::string_view message_name(const Message& message) {
  constexpr std::array kNames{"OpenCase",      "FillInputs", "CheckOutputs",  "EndCall",
                              "Load",          "BindCase",   "FindOwnKernel", "GetReady",
                              "TakeSample",    "LookAgain",  "CloseCase",     "DigestAnswers",
                              "ListWorkloads", "AskStarter", "AwaitQuiet"};
  static_assert(kNames.size() == std::variant_size_v<Message>);
  return kNames.at(message.index());
}

/// A message is its index among the alternatives, a space, and its fields.
std::string format_message(const Message& message) {
  return std::to_string(message.index()) + ' ' +
         std::visit([](const auto& body) { return compact(encode(body)); }, message);
}

Message parse_message(std::string_view line) {
  const size_t space = line.find(' ');
  return parse_alternative(std::stoul(std::string(line.substr(0, space))), line.substr(space + 1));
}

std::string format_reply(const Reply& reply) { return compact(encode(reply)); }

std::string format_model(const ModelSpec& model) { return compact(encode(model)); }

Reply parse_reply(std::string_view line) { return decode_text<Reply>(line); }

}  // namespace kjudge
