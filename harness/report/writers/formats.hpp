// A record, a comparison or a leaderboard in each format that fits it.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace kjudge {

struct Changes;
struct Leaderboard;
struct Record;

enum class Format { kTable, kJson, kMarkdown, kCsv, kJunit, kGbench, kHtml };

inline constexpr std::array<std::string_view, 7> kFormatNames{"table", "json",   "markdown", "csv",
                                                              "junit", "gbench", "html"};

/// `colour` matters to a table only.
struct Style {
  Format format = Format::kTable;
  bool colour = false;
};

std::string render(const Record& record, Style style);
/// Not as gbench.
std::string render(const Changes& changes, Style style);
/// Not as junit or gbench.
std::string render(const Leaderboard& leaderboard, Style style);

// The formats that are JSON.
std::string format_gbench(const Record& record);
std::string format_json(const Changes& changes);
std::string format_json(const Leaderboard& leaderboard);

/// Whether the text is a leaderboard, a comparison or a gbench export that kjudge wrote.
bool is_report(std::string_view text);

}  // namespace kjudge
