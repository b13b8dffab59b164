// CSV whose text stays text in a spreadsheet.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjudge {

class Csv {
 public:
  explicit Csv(std::initializer_list<std::string_view> headings);

  /// Adds a cell of text on one line, after an apostrophe if it would start a formula.
  Csv& text(std::string_view value);
  /// An empty cell for nothing.
  Csv& number(std::optional<double> value);
  /// An empty cell for 0, which a record gives for a figure that it lacks.
  Csv& if_known(double value) { return value == 0 ? add("") : number(value); }
  /// Two cells.
  Csv& interval(const std::optional<std::array<double, 2>>& ends) {
    return ends ? number(ends->front()).number(ends->back()) : add("").add("");
  }
  /// Fills the row with empty cells.
  void end_row();
  /// Adds empty cells, so that the next one falls under this heading.
  Csv& skip_to(std::string_view heading);

  /// Fills the row with empty cells, but for its last.
  void end_row_with(std::string_view last);

  /// The file's text, with a byte-order mark unless it is all ASCII, or Excel would garble it.
  std::string finish() const;

 private:
  Csv& add(std::string_view cell);

  std::string content_;
  std::vector<std::string> headings_;
  size_t filled_ = 0;
};

}  // namespace kjudge
