#include "support/typed_json.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "support/errors.hpp"
#include "support/out_of_memory.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

using PlaceOf = std::function<std::string(const JsonPath&)>;

/// Windows PowerShell and Notepad save UTF-16, with a byte-order mark that tells iconv the order.
std::string utf16_to_utf8(std::string text, const PlaceOf& place) {
  const iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    throw MachineError(place({}) + ": this system's iconv cannot read UTF-16; save it as UTF-8");
  std::string converted(text.size() / 2 * 3, '\0');
  char* from = text.data();
  char* to = converted.data();
  size_t unread = text.size();
  size_t room = converted.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  // One byte may be left over, such as the newline that a Unix tool appends.
  if (unread > 1) throw UsageError(place({}) + ": the file is not valid UTF-16; save it as UTF-8");
  converted.resize(converted.size() - room);
  return converted;
}

/// Turns comments and trailing commas into spaces, so that lines and columns stay as they were.
/// This is our own because neither nlohmann 3.11 nor simdjson takes trailing commas, # comments or
/// Infinity.
void blank_extras(std::string& text) {
  const auto blank = [&](size_t from, size_t to) {
    for (size_t at = from; at < std::min(to, text.size()); ++at) {
      if (text[at] != '\n') text[at] = ' ';
    }
  };
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
  }
  char previous = '[';
  size_t comma_after_value = std::string::npos;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with("//") || rest.starts_with('#')) {
      blank(at, text.find('\n', at));
    } else if (rest.starts_with("/*")) {
      const size_t end = text.find("*/", at + 2);
      if (end == std::string::npos) return;  // the parser reports it
      blank(at, end + 2);
    } else if (rest.starts_with("\xC2\xA0")) {  // a no-break space, pasted from a web page
      blank(at, at + 2);
    } else if (rest.starts_with("Infinity")) {  // as Python's json module writes it
      text.replace(at, 8, "\"inf\"   ");
    } else if (rest.starts_with("-Infinity")) {
      text.replace(at, 9, "\"-inf\"   ");
    } else if (rest.starts_with('\0')) {
      text[at] = '\x01';  // the parser would take a NUL for the end and drop the rest unread
    }
    const char letter = text[at];
    if (trim({&letter, 1}).empty()) continue;
    if ((letter == ']' || letter == '}') && comma_after_value != std::string::npos) {
      text[comma_after_value] = ' ';
    }
    const bool after_value = std::string_view("[{,").find(previous) == std::string_view::npos;
    comma_after_value = letter == ',' && after_value ? at : std::string::npos;
    previous = letter;
    if (letter != '"') continue;
    for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  }
}

/// Throws unless the text is UTF-8. Other encodings cannot be told apart, so none is guessed.
void check_encoding(std::string_view text, const PlaceOf& place) {
  const std::string_view valid = text.substr(0, valid_utf8_bytes(text));
  if (valid.size() == text.size()) return;
  throw UsageError(fmt::format("{}: line {} is not UTF-8; save the file as UTF-8", place({}),
                               std::ranges::count(valid, '\n') + 1));
}

/// Checks the syntax, and what the library's parser lets pass: repeated keys and deep nesting. It
/// builds no tree, which for a large record would take gigabytes.
class SyntaxCheck final : public nlohmann::json_sax<json> {
 public:
  SyntaxCheck(size_t depth_limit, PlaceOf place)
      : depth_limit_(depth_limit), place_(std::move(place)) {}

  /// Whether a whole number had more than 64 bits.
  bool saw_huge_integer() const { return saw_huge_integer_; }

  bool null() override { return count_value(); }
  bool boolean(bool /*value*/) override { return count_value(); }
  bool number_integer(number_integer_t /*value*/) override { return count_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count_value(); }
  bool string(string_t& /*value*/) override { return count_value(); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(); }
  bool start_array(size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool number_float(number_float_t /*value*/, const string_t& text) override {
    if (text.find_first_not_of("-0123456789") == std::string::npos) saw_huge_integer_ = true;
    return count_value();
  }

  bool key(string_t& name) override {
    if (!open_.back().keys.insert(name).second)
      fail(fmt::format("the key {} is repeated", in_quotes(name)));
    open_.back().last_key = name;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const json::exception& error) override {
    const std::string_view what = error.what();
    fail(shorten(printable(what.substr(what.find("] ") + 2)), 300));
  }

 private:
  /// A list or an object that has not ended yet. A list has no keys.
  struct Container {
    size_t values = 0;
    std::set<std::string> keys;
    std::string last_key;
  };

  [[noreturn]] void fail(std::string_view cause) const {
    JsonPath path;
    for (size_t level = 0; level + 1 < open_.size(); ++level) {
      const Container& parent = open_[level];
      if (parent.keys.empty()) {
        path.emplace_back(parent.values);
      } else {
        path.emplace_back(parent.last_key);
      }
    }
    throw UsageError(fmt::format("{}: {}", place_(path), cause));
  }

  bool count_value() {
    if (!open_.empty()) ++open_.back().values;
    return true;
  }

  bool open() {
    if (open_.size() == depth_limit_)
      fail(fmt::format("nesting is deeper than the limit of {} levels", depth_limit_));
    open_.emplace_back();
    return true;
  }

  bool close() {
    open_.pop_back();
    return count_value();
  }

  size_t depth_limit_;
  PlaceOf place_;
  std::vector<Container> open_;
  bool saw_huge_integer_ = false;
};

std::string make_strict(std::string text, size_t depth_limit, const PlaceOf& place) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    text = utf16_to_utf8(std::move(text), place);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  // UTF-32, and UTF-16 without a byte-order mark, have a zero byte in their first character.
  if (text.find('\0') < 2)
    throw UsageError(place({}) + ": the file is not UTF-8 text; save it as UTF-8");
  blank_extras(text);
  if (trim(text).empty()) throw UsageError(place({}) + ": the file is empty");
  check_encoding(text, place);  // after blanking, since a comment's encoding does no harm
  SyntaxCheck check(depth_limit, place);
  json::sax_parse(text, &check);
  // nlohmann reads a huge integer as a double and skips a second mark, and simdjson does neither.
  if (check.saw_huge_integer() || text.starts_with("\xEF\xBB\xBF")) return json::parse(text).dump();
  return text;
}

}  // namespace

json parse_typed_json(std::string text, size_t depth_limit, const PlaceOf& place) {
  return name_file_if_out_of_memory(
      place({}), [&] { return json::parse(make_strict(std::move(text), depth_limit, place)); });
}

std::string to_strict_json(std::string text, size_t depth_limit, const std::string& place) {
  return make_strict(std::move(text), depth_limit, [&](const JsonPath&) { return place; });
}

}  // namespace kjudge
