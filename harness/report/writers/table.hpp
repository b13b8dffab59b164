// Aligned text for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kjudge {

inline constexpr size_t kPageWidth = 100;

enum class Ink { kPlain, kBold, kGood, kCaution, kBad };

struct Cell {
  Cell(std::string content = "", Ink colour = Ink::kPlain)  // NOLINT(google-explicit-constructor)
      : text(std::move(content)), ink(colour) {}
  Cell(const char* content) : text(content) {}  // NOLINT(google-explicit-constructor)

  std::string text;
  Ink ink = Ink::kPlain;
};

using Row = std::vector<Cell>;

/// A page of text. Whatever is added is made printable first, so it may come from strangers.
class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  void blank() { text_ += '\n'; }
  /// Wrapped to the page, with every line indented.
  void paragraph(std::string_view text, size_t indent = 0, Ink ink = Ink::kPlain);
  /// Never wrapped, so that it can be copied.
  void command(std::string_view text, size_t indent);
  /// The first `left_columns` are aligned left and the rest right. A row may stop short. A first
  /// cell that is too wide for the page gets a line of its own.
  void table(std::vector<Row> rows, size_t left_columns);

  const std::string& text() const { return text_; }

 private:
  std::string inked(const std::string& text, Ink ink) const;

  bool colour_;
  std::string text_;
};

}  // namespace kjudge
