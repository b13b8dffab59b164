#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

#include "support/errors.hpp"

namespace kjudge {
namespace {

struct Character {
  char32_t code;
  size_t bytes;
  bool valid;
};

Character decode_first(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1, true};
  const Character broken{lead, 1, false};
  const size_t bytes = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < bytes) return broken;
  char32_t code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return broken;
    code = code << 6 | (next & 0x3F);
  }
  const bool overlong = (bytes == 3 && code < 0x800) || (bytes == 4 && code < 0x10000);
  if (overlong || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return broken;
  return {code, bytes, true};
}

using CodeRange = std::pair<char32_t, char32_t>;

bool within(char32_t code, std::initializer_list<CodeRange> ranges) {
  return std::ranges::any_of(
      ranges, [&](CodeRange range) { return code >= range.first && code <= range.second; });
}

/// Controls, line separators, the marks that reorder text, and the two codes that XML forbids.
bool steers_terminal(char32_t code) {
  return within(code, {{0, 0x1F},
                       {0x7F, 0x9F},
                       {0x200E, 0x200F},
                       {0x2028, 0x202E},
                       {0x2066, 0x2069},
                       {0x61C, 0x61C},
                       {0xFFFE, 0xFFFF}});
}

size_t columns(char32_t code) {
  if (code < 0x300) return 1;
  if (within(code, {{0x300, 0x36F}, {0x200B, 0x200D}, {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}}))
    return 0;
  const bool wide = within(code, {{0x1100, 0x115F},
                                  {0x2E80, 0xA4CF},
                                  {0xAC00, 0xD7A3},
                                  {0xF900, 0xFAFF},
                                  {0xFE30, 0xFE6F},
                                  {0xFF00, 0xFF60},
                                  {0xFFE0, 0xFFE6},
                                  {0x1F300, 0x1FAFF},
                                  {0x20000, 0x3FFFD}});
  return wide ? 2 : 1;
}

/// The bytes of the longest prefix that fits in `width` columns.
size_t fitting_bytes(std::string_view text, size_t width) {
  size_t bytes = 0;
  for (size_t used = 0; bytes < text.size();) {
    const Character next = decode_first(text.substr(bytes));
    used += columns(next.code);
    if (used > width) break;
    bytes += next.bytes;
  }
  return bytes;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

const std::string* nearest(std::string_view name, const std::vector<std::string>& known) {
  const std::string typed = fold_name(name.substr(0, 100));
  const std::string* best = nullptr;
  size_t best_distance = typed.size() / 3 + 2;
  for (const std::string& candidate : known) {
    const std::string folded = fold_name(candidate);
    size_t distance = edit_distance(typed, folded);
    if (typed.size() >= 3 && folded.find(typed) != std::string::npos) {
      distance = std::min<size_t>(distance, 1);
    }
    if (distance < best_distance && distance < folded.size()) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::optional<uint64_t> parse_whole(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

bool is_identifier(std::string_view text) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !text.empty() && !parse_whole(text.substr(0, 1)) && std::ranges::all_of(text, fits);
}

std::string fold_name(std::string_view name) {
  std::string folded;
  for (const char letter : trim(name)) {
    if (letter == '_' || letter == '-' || letter == ' ') continue;
    folded += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return folded;
}

std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known) {
  constexpr size_t kMostListed = 24;
  std::string message = fmt::format("unknown {} {}", kind, in_quotes(name));
  const std::string* suggestion = nearest(name, known);
  message +=
      suggestion != nullptr ? fmt::format("; did you mean {}?", in_quotes(*suggestion)) : ".";
  if (known.empty()) return message + " There are none to choose from.";
  if (known.size() > kMostListed) return message;
  return fmt::format("{} Choose from: {}", message, printable(join(known, ", ")));
}

size_t find_name(std::string_view kind, std::string_view name,
                 const std::vector<std::string>& known) {
  const auto found = std::ranges::find(known, fold_name(name), fold_name);
  if (found == known.end()) throw UsageError(unknown_name(kind, name, known));
  return static_cast<size_t>(found - known.begin());
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const Character next = decode_first(text);
    if (next.code == '\t') {
      safe += ' ';
    } else if (!next.valid || steers_terminal(next.code)) {
      const auto code = static_cast<uint32_t>(next.code);
      safe += code < 0x100 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    } else {
      safe += text.substr(0, next.bytes);
    }
    text.remove_prefix(next.bytes);
  }
  return safe;
}

std::string in_quotes(std::string_view text) { return '"' + shorten(printable(text), 80) + '"'; }

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Character next = decode_first(text);
    width += columns(next.code);
    text.remove_prefix(next.bytes);
  }
  return width;
}

bool is_utf8(std::string_view text) {
  while (!text.empty() && decode_first(text).valid) text.remove_prefix(decode_first(text).bytes);
  return text.empty();
}

std::string shorten(std::string_view text, size_t width) {
  if (fitting_bytes(text, width) == text.size()) return std::string(text);
  return std::string(text.substr(0, fitting_bytes(text, std::max<size_t>(width, 3) - 3))) + "...";
}

std::string shorten_start(std::string_view text, size_t width) {
  size_t left = display_width(text);
  if (left <= width) return std::string(text);
  while (!text.empty() && left + 3 > width) {
    const Character next = decode_first(text);
    left -= columns(next.code);
    text.remove_prefix(next.bytes);
  }
  return "..." + std::string(text);
}

std::vector<std::string> wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (std::string& paragraph : split(text, '\n')) {
    if (paragraph.ends_with('\r')) paragraph.pop_back();
    const std::string safe = printable(paragraph);
    std::string_view rest = safe;
    for (size_t fits = 0; (fits = fitting_bytes(rest, std::max<size_t>(width, 2))) < rest.size();) {
      const size_t space = rest.rfind(' ', fits);
      const bool at_space = space != std::string_view::npos && space > 0;
      lines.emplace_back(rest.substr(0, at_space ? space : fits));
      rest.remove_prefix(at_space ? space + 1 : fits);
    }
    lines.emplace_back(rest);
  }
  return lines;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-+=.,/:@%").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? "'\\''" : std::string(1, letter);
  return text + "'";
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && trim({&letter, 1}).empty()) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      if (letter == '\\' && quote != '\'' && at + 1 < text.size()) ++at;
      words.back() += text[at];
    }
  }
  if (quote != 0) throw UsageError(fmt::format("a quote is left open in {}", in_quotes(text)));
  return words;
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  const bool whole = bytes == static_cast<double>(static_cast<int64_t>(bytes));
  return fmt::format("{:.{}f} {}", bytes, whole ? 0 : 1, kUnits.at(unit));
}

std::string first_few(std::vector<std::string> items, size_t most, std::string_view separator) {
  if (const size_t count = items.size(); count > most + 1) {
    items.resize(most);
    items.push_back(fmt::format("and {} more", count - most));
  }
  return join(items, separator);
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  int following = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  text += static_cast<char>(0xFF80U >> following | code >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (code >> (6 * following) & 0x3F));
}

}  // namespace kjudge
