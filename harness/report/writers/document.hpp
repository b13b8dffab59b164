// Headings, paragraphs and tables, for a terminal or as Markdown. All text may come from strangers.
#pragma once

#include "report/writers/table.hpp"

namespace kjudge {

/// Any text as one line of Markdown that shows just that text, cut to a readable length.
std::string markdown_text(std::string_view raw, bool in_table);

class Document {
 public:
  void heading(std::string text, Ink ink = Ink::kBold);
  void paragraph(std::string text, Ink ink = Ink::kPlain);
  /// An item of a list, cut to its first line and a readable length.
  void note(std::string_view text, Ink ink = Ink::kPlain);
  /// The first row holds the headings. The first `left_columns` are aligned left.
  void table(std::vector<Row> rows, size_t left_columns);

  std::string terminal(bool colour) const;
  /// GitHub's dialect. Long tables and lists are cut until it fits in a pull request's comment.
  std::string markdown() const;

 private:
  enum class Kind { kHeading, kParagraph, kNotes, kTable };
  struct Part {
    Kind kind;
    std::vector<Row> rows;  ///< one cell each, but in a table
    size_t left_columns = 0;
  };

  static std::string markdown_of(const Part& part, size_t most_rows);

  std::vector<Part> parts_;
};

}  // namespace kjudge
