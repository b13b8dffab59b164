#include "report/writers/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace kjudge {
namespace {

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for a user's own.
constexpr size_t kMostMarkdownBytes = 60000;
constexpr size_t kMostTextWidth = 400;

bool is_word_letter(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return code >= 0x80 || std::isalnum(code) != 0;
}

/// Whether no renderer would find emphasis, a link, a mention, an emoji or a list in it.
bool is_inert(std::string_view text, bool opens_line) {
  if (opens_line) {
    const size_t marker = text.find_first_not_of("0123456789.)");
    if (marker == std::string_view::npos || !is_word_letter(text[marker])) return false;
  }
  for (size_t at = 0; at < text.size(); ++at) {
    const char before = at > 0 ? text[at - 1] : ' ';
    const char after = at + 1 < text.size() ? text[at + 1] : ' ';
    const char letter = text[at];
    if (letter == '.' && (before == 'w' || before == 'W') && after != ' ') return false;
    if (is_word_letter(letter) || std::string_view(" .,;%=+-()/'\"?").find(letter) != text.npos)
      continue;
    const auto plain = [](char one) { return std::isalnum(static_cast<unsigned char>(one)) != 0; };
    if (letter == '_' && plain(before) && plain(after)) continue;
    // An emoji's name lies between two colons, and the first has no space after it.
    if (letter != ':' || after != ' ') return false;
  }
  return true;
}

std::string markdown_row(const Row& row, size_t columns) {
  std::string line = "|";
  for (size_t i = 0; i < columns; ++i) {
    const std::string text = i < row.size() ? markdown_text(row[i].text, true) : "";
    const bool bold = !text.empty() && row[i].ink == Ink::kBad;
    line += bold ? fmt::format(" **{}** |", text) : fmt::format(" {} |", text);
  }
  return line + '\n';
}

}  // namespace

/// A code span, since GitHub makes links and mentions even of text with backslashes.
std::string markdown_text(std::string_view raw, bool in_table) {
  std::string text = shorten(printable(raw), kMostTextWidth);
  if (text.empty() || is_inert(text, !in_table)) return text;
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  std::string inside;
  for (const char letter : text) {
    if (letter == '|' && in_table) inside += inside.ends_with('\\') ? " \\" : "\\";
    inside += letter;
  }
  const char* space = fence.size() > 1 ? " " : "";
  return fence + space + inside + space + fence;
}

void Document::heading(std::string text, Ink ink) {
  parts_.push_back({Kind::kHeading, {{Cell(std::move(text), ink)}}});
}

void Document::paragraph(std::string text, Ink ink) {
  parts_.push_back({Kind::kParagraph, {{Cell(std::move(text), ink)}}});
}

void Document::note(std::string_view text, Ink ink) {
  if (parts_.empty() || parts_.back().kind != Kind::kNotes) parts_.push_back({Kind::kNotes, {}});
  parts_.back().rows.push_back(
      {Cell(shorten(text.substr(0, text.find('\n')), kMostTextWidth), ink)});
}

void Document::table(std::vector<Row> rows, size_t left_columns) {
  parts_.push_back({Kind::kTable, std::move(rows), left_columns});
}

std::string Document::terminal(bool colour) const {
  Page page(colour);
  for (const Part& part : parts_) {
    if (part.kind == Kind::kTable) {
      page.table(part.rows, part.left_columns);
      continue;
    }
    if (part.kind == Kind::kHeading && !page.text().empty()) page.blank();
    for (const Row& row : part.rows)
      page.paragraph(printable(row[0].text), part.kind == Kind::kNotes ? 2 : 0, row[0].ink);
  }
  return page.text();
}

std::string Document::markdown_of(const Part& part, size_t most_rows) {
  const Row& first = part.rows.front();
  const size_t shown = std::min(part.rows.size(), most_rows);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    if (part.kind != Kind::kTable) {
      if (part.kind != Kind::kParagraph) text += part.kind == Kind::kHeading ? "### " : "- ";
      text += markdown_text(part.rows[i][0].text, false) + '\n';
      continue;
    }
    text += markdown_row(part.rows[i], first.size());
    if (i > 0) continue;
    for (size_t column = 0; column < first.size(); ++column)
      text += column < part.left_columns ? "|---" : "|--:";
    text += "|\n";
  }
  if (shown < part.rows.size()) text += fmt::format("\nAnd {} more.\n", part.rows.size() - shown);
  return text;
}

std::string Document::markdown() const {
  constexpr size_t kLeastRows = 4;
  for (size_t most_rows = 1024;; most_rows /= 2) {
    std::string text;
    auto part = parts_.begin();
    for (; part != parts_.end(); ++part) {
      const std::string next = (text.empty() ? "" : "\n") + markdown_of(*part, most_rows);
      if (text.size() + next.size() > kMostMarkdownBytes) break;
      text += next;
    }
    if (part == parts_.end()) return text;
    if (most_rows == kLeastRows) return text + "\nThe rest does not fit in a comment.\n";
  }
}

}  // namespace kjudge
