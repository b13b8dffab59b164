// Text for people: names as they type them, and strangers' text made safe to show.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjudge {

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);

/// The number, if the text is decimal digits and nothing else.
std::optional<uint64_t> parse_whole(std::string_view text);

/// Whether the text could name a variable in C.
bool is_identifier(std::string_view text);

/// Lower case without separators, so that "Channel-Shuffle" matches "channel_shuffle".
std::string fold_name(std::string_view name);

/// Trimmed and in Unicode's composed form (NFC), since macOS spells a file's accents decomposed.
std::string normal_name(std::string_view name);

/// Trimmed, and the same for any letter case or width, in any script. Separators stay.
std::string caseless_name(std::string_view name);

/// "unknown KIND "x"; did you mean "y"? Choose from: ...", suggesting only a near miss.
std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known);

/// The position of `name` in `known`, compared by fold_name. Throws UsageError if it is absent.
size_t find_name(std::string_view kind, std::string_view name,
                 const std::vector<std::string>& known);

/// One line that cannot steer a terminal: controls and broken UTF-8 become visible escapes.
std::string printable(std::string_view text);

/// Printable, cut to a sensible length, in double quotes.
std::string in_quotes(std::string_view text);

/// Terminal columns, with two for each East Asian wide character.
size_t display_width(std::string_view text);

/// The length of the longest prefix that is valid UTF-8.
size_t valid_utf8_bytes(std::string_view text);
inline bool is_utf8(std::string_view text) { return valid_utf8_bytes(text) == text.size(); }

/// At most `width` columns, ending in "..." where it was cut.
std::string shorten(std::string_view text, size_t width);
/// Like shorten(), but keeps the end, which is what tells paths apart.
std::string shorten_start(std::string_view text, size_t width);

/// Printable lines of at most `width` columns. Breaks at spaces where it can, and keeps newlines.
std::vector<std::string> wrap(std::string_view text, size_t width);

/// One word for a POSIX shell.
std::string shell_quote(std::string_view word);

/// Words as a shell would split them, with quotes and backslashes but no expansion. Throws
/// UsageError if a quote is left open.
std::vector<std::string> split_words(std::string_view text);

/// "1.5 GiB".
std::string format_bytes(double bytes);

/// "a, b, c, and 7 more".
std::string first_few(std::vector<std::string> items, size_t most = 5,
                      std::string_view separator = ", ");

/// "1 case", "2 cases".
std::string counted(int64_t count, std::string_view noun);

}  // namespace kjudge
