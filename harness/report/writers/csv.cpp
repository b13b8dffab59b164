#include "report/writers/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace kjudge {

Csv::Csv(std::initializer_list<std::string_view> headings)
    : headings_(headings.begin(), headings.end()) {
  for (const std::string_view heading : headings) text(heading);
  end_row();
}

Csv& Csv::add(std::string_view cell) {
  if (filled_++ > 0) content_ += ',';
  content_ += cell;
  return *this;
}

Csv& Csv::text(std::string_view value) {
  // East Asian spreadsheets take the full-width signs too.
  constexpr std::array<std::string_view, 8> kFormulaSigns{"=",  "+",  "-",  "@",
                                                          "＝", "＋", "－", "＠"};
  const std::string line = printable(value);
  std::string cell;
  bool opens_cell = true;
  for (size_t at = 0; at < line.size(); ++at) {
    const auto here = [&](std::string_view sign) {
      return line.compare(at, sign.size(), sign) == 0;
    };
    if (opens_cell && std::ranges::any_of(kFormulaSigns, here)) cell += '\'';
    // Where the list separator is a semicolon, a spreadsheet starts a cell there, quotes or not.
    opens_cell = line[at] == ';' || (opens_cell && (line[at] == ' ' || line[at] == '"'));
    cell.append(line[at] == '"' ? 2 : 1, line[at]);
  }
  return add(cell.find_first_of(",;\"") == std::string::npos ? cell : '"' + cell + '"');
}

Csv& Csv::number(std::optional<double> value) {
  return add(value ? fmt::format("{}", *value) : "");
}

void Csv::end_row() {
  while (filled_ < headings_.size()) add("");
  content_ += "\r\n";
  filled_ = 0;
}

Csv& Csv::skip_to(std::string_view heading) {
  while (headings_.at(filled_) != heading) add("");
  return *this;
}

void Csv::end_row_with(std::string_view last) {
  while (filled_ + 1 < headings_.size()) add("");
  text(last).end_row();
}

std::string Csv::finish() const {
  const bool ascii = std::ranges::all_of(content_, [](unsigned char code) { return code < 0x80; });
  return (ascii ? "" : "\xEF\xBB\xBF") + content_;
}

}  // namespace kjudge
