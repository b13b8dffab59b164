#include "support/typed_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

/// Windows PowerShell and Notepad save UTF-16.
std::string to_utf8(std::string text) {
  const bool little_endian = text.starts_with("\xFF\xFE");
  if (!little_endian && !text.starts_with("\xFE\xFF")) return text;
  const auto unit = [&](size_t at) {
    const char32_t first = static_cast<unsigned char>(text[at]);
    const char32_t second = static_cast<unsigned char>(text[at + 1]);
    return little_endian ? second << 8 | first : first << 8 | second;
  };
  std::string converted;
  for (size_t at = 2; at + 1 < text.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= 0xD800 && code < 0xDC00 && at + 3 < text.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(converted, code);
  }
  return converted;
}

/// Turns comments and trailing commas into spaces, so that lines and columns stay as they were.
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

/// Builds the document, which the library's own builder would do without noticing repeated keys.
class StrictBuilder final : public nlohmann::json_sax<json> {
 public:
  StrictBuilder(json& root, size_t depth_limit, std::function<std::string(const JsonPath&)> place)
      : root_(root), depth_limit_(depth_limit), place_(std::move(place)) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(json::object()); }
  bool start_array(size_t /*size*/) override { return open(json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (open_.back()->contains(name)) fail(fmt::format("the key {} is repeated", in_quotes(name)));
    key_ = name;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const json::exception& error) override {
    const std::string_view what = error.what();
    fail(shorten(printable(what.substr(what.find("] ") + 2)), 300));
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw UsageError(fmt::format("{}: {}", place_(path_), cause));
  }

  json& insert(json value) {
    if (open_.empty()) return root_ = std::move(value);
    json& parent = *open_.back();
    return parent.is_array() ? parent.emplace_back(std::move(value))
                             : parent[key_] = std::move(value);
  }

  bool add(json value) {
    insert(std::move(value));
    return true;
  }

  bool open(json container) {
    if (open_.size() == depth_limit_) {
      fail(fmt::format("nesting is deeper than the limit of {} levels", depth_limit_));
    }
    if (!open_.empty() && open_.back()->is_array()) path_.emplace_back(open_.back()->size());
    if (!open_.empty() && open_.back()->is_object()) path_.emplace_back(key_);
    open_.push_back(&insert(std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    if (!path_.empty()) path_.pop_back();
    return true;
  }

  json& root_;
  size_t depth_limit_;
  std::function<std::string(const JsonPath&)> place_;
  std::vector<json*> open_;
  JsonPath path_;
  std::string key_;
};

}  // namespace

json parse_typed_json(std::string text, size_t depth_limit,
                      const std::function<std::string(const JsonPath&)>& place) {
  text = to_utf8(std::move(text));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  blank_extras(text);
  if (trim(text).empty()) throw UsageError(place({}) + ": the file is empty");
  json root;
  StrictBuilder builder(root, depth_limit, place);
  json::sax_parse(text, &builder);
  return root;
}

std::string to_strict_json(std::string text, size_t depth_limit, const std::string& place) {
  return parse_typed_json(std::move(text), depth_limit, [&](const JsonPath&) { return place; })
      .dump();
}

}  // namespace kjudge
