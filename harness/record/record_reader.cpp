// Reads a record's JSON.
#include <fmt/core.h>

#include "record/decode.hpp"
#include "record/record_fields.hpp"
#include "record/record_json.hpp"
#include "support/errors.hpp"
#include "support/out_of_memory.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

constexpr size_t kMaxDepth = 64;

void check_version(JsonElement root) {
  JsonElement version;
  if (root["schema_version"].get(version) != simdjson::SUCCESS)
    throw BadField("schema_version is missing; `kjudge run --json FILE` writes a record");
  // Like any other number, the version may be given as text.
  if (double number = 0; version.get(number) == simdjson::SUCCESS && number == kRecordVersion)
    return;
  if (quote_json(version) != fmt::format("\"{}\"", kRecordVersion)) {
    throw BadField(fmt::format("schema_version is {}, and this kjudge reads {}",
                               quote_json(version), kRecordVersion));
  }
}

Record decode_record(const std::string& text, const std::string& place) {
  simdjson::dom::parser parser;
  std::optional<JsonElement> root = parse_strict_json(parser, text);
  // to_strict_json is slower, but takes what editors save and names the line of a syntax error.
  if (!root) root = parse_strict_json(parser, to_strict_json(text, kMaxDepth, place));
  if (!root) throw UsageError(place + ": the file is not JSON");
  try {
    check_version(*root);
    Record record{.complete = true};
    decode(*root, record);
    return record;
  } catch (const BadField& bad) {
    throw UsageError(fmt::format("{}: {}", place, bad.what()));
  }
}

}  // namespace

Record parse_record(const std::string& text, const std::string& file_name) {
  return name_file_if_out_of_memory(file_name,
                                    [&] { return decode_record(text, printable(file_name)); });
}

}  // namespace kjudge
