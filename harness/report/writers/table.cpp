#include "report/writers/table.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "support/text.hpp"

namespace kjudge {

std::string Page::inked(const std::string& text, Ink ink) const {
  constexpr std::array kCodes{"", "\033[1m", "\033[32m", "\033[33m", "\033[31m"};
  if (!colour_ || ink == Ink::kPlain) return text;
  return kCodes.at(static_cast<size_t>(ink)) + text + "\033[0m";
}

void Page::paragraph(std::string_view text, size_t indent, Ink ink) {
  for (const std::string& line : wrap(text, kPageWidth - indent)) {
    text_ += std::string(line.empty() ? 0 : indent, ' ') + inked(line, ink) + '\n';
  }
}

void Page::command(std::string_view text, size_t indent) {
  text_ += std::string(indent, ' ') + printable(text) + '\n';
}

void Page::table(std::vector<Row> rows, size_t left_columns) {
  constexpr size_t kLeastFirstWidth = 4;
  std::vector<size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i].text = printable(row[i].text);
      widths[i] = std::max(widths[i], display_width(row[i].text));
    }
  }
  if (widths.empty()) return;
  const size_t rest = std::accumulate(widths.begin() + 1, widths.end(), size_t{0});
  const size_t gaps = widths.size() - 1;
  const size_t gap = widths[0] + rest + 2 * gaps <= kPageWidth ? 2 : 1;
  const size_t taken = std::min(rest + gap * gaps, kPageWidth - kLeastFirstWidth);
  widths[0] = std::min(widths[0], kPageWidth - taken);

  for (Row& row : rows) {
    if (display_width(row[0].text) > widths[0]) {
      paragraph(row[0].text, 0, row[0].ink);
      row[0] = "";
    }
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - display_width(row[i].text), ' ');
      const std::string text = inked(row[i].text, row[i].ink);
      line += (i < left_columns ? text + padding : padding + text) + std::string(gap, ' ');
    }
    text_ += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
}

}  // namespace kjudge
