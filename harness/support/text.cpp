#include "support/text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <memory>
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

/// The first character of `text`. A byte that is not UTF-8 counts as one invalid character.
Character decode_first(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(bytes, std::ssize(text), &code);
  if (length < 0) return {bytes[0], 1, false};
  return {static_cast<char32_t>(code), static_cast<size_t>(length), true};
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

/// A control character counts as one column, so that shorten() also cuts a long run of them.
size_t columns(char32_t code) {
  constexpr char32_t kFirstAfterControls = 0xA0;
  if (code < kFirstAfterControls) return 1;
  return static_cast<size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(code)));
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

/// Text that is not UTF-8 comes back unchanged.
std::string normalize(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &mapped, static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  if (length < 0) return std::string(text);
  return {reinterpret_cast<const char*>(mapped), static_cast<size_t>(length)};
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

std::string normal_name(std::string_view name) { return normalize(trim(name), 0); }

std::string caseless_name(std::string_view name) {
  return normalize(trim(name), UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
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

size_t valid_utf8_bytes(std::string_view text) {
  size_t bytes = 0;
  while (bytes < text.size()) {
    const Character next = decode_first(text.substr(bytes));
    if (!next.valid) break;
    bytes += next.bytes;
  }
  return bytes;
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

}  // namespace kjudge
