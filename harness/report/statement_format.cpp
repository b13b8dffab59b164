#include "report/statement_format.hpp"

#include <fmt/core.h>

#include "report/writers/document.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

std::string code_block(const std::string& language, const std::string& text) {
  std::string fence = "```";
  while (text.find(fence) != std::string::npos) fence += '`';
  return fmt::format("\n{0}{1}\n{2}{3}{0}\n", fence, language, text,
                     text.ends_with('\n') ? "" : "\n");
}

std::string heading(std::string_view level, const std::string& text) {
  return fmt::format("\n{} {}\n", level, markdown_text(text, false));
}

/// As long as it needs to be, unlike a Document, which must fit in a comment.
std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::string text = "\n";
  for (const std::vector<std::string>& row : rows) {
    for (const std::string& cell : row) text += "| " + markdown_text(cell, true) + ' ';
    text += "|\n";
    if (&row != rows.data()) continue;
    for (size_t column = 0; column < row.size(); ++column) text += "|---";
    text += "|\n";
  }
  return text;
}

/// Markdown that shows the text with its line breaks, as the page does.
std::string plain_text(const std::string& text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>#+-=|~&$";
  const std::vector<std::string> lines = split(trim(text), '\n');
  std::string markdown;
  for (size_t number = 0; number < lines.size(); ++number) {
    const std::string_view line = trim(lines[number]);
    const size_t after_digits = line.find_first_not_of("0123456789");
    for (size_t at = 0; at < line.size(); ++at) {
      const bool opens_list = at > 0 && at == after_digits && (line[at] == '.' || line[at] == ')');
      if (opens_list || kMarkup.find(line[at]) != std::string_view::npos) markdown += '\\';
      markdown += line[at];
    }
    const bool goes_on = number + 1 < lines.size() && !trim(lines[number + 1]).empty();
    markdown += goes_on && !line.empty() ? "\\\n" : "\n";
  }
  return markdown;
}

std::string tensors_of(const Statement& statement) {
  if (statement.tensors.empty()) return "";
  std::vector<std::vector<std::string>> rows{{"tensor", "role", "shape", "dtype"}};
  for (const StatementTensor& one : statement.tensors)
    rows.push_back({one.name, one.role, one.shape, one.dtype.empty() ? "the case's" : one.dtype});
  std::string text = heading("###", "Tensors") + table(rows);
  if (!statement.conditions.empty()) text += '\n';
  for (const std::string& line : statement.conditions)
    text += fmt::format("- {}\n", markdown_text(line, false));
  if (!statement.parameters.empty()) text += heading("###", "Parameters") + '\n';
  for (const std::string& line : statement.parameters)
    text += fmt::format("- {}\n", markdown_text(line, false));
  return text;
}

std::string cases_of(const Statement& statement) {
  std::vector<std::vector<std::string>> rows{{"case", "kind", "inputs"}};
  for (const bool edge_check : {false, true}) {
    for (const StatementCase& one : statement.cases) {
      if (one.edge_check == edge_check)
        rows.push_back({one.id, edge_check ? "edge check" : "timed", one.inputs});
    }
  }
  std::string text = heading("###", "Cases") + (rows.size() > 1 ? table(rows) : "");
  if (statement.hidden_cases > 0)
    text += fmt::format("\nEntries are also judged on {}.\n",
                        counted(statement.hidden_cases, "hidden case"));
  return text;
}

std::string format_statement(const Statement& statement) {
  std::string text = heading("##", statement.title.empty() ? statement.name : statement.title);
  if (!statement.description.empty()) text += '\n' + plain_text(statement.description);
  if (!statement.formula.empty()) text += code_block("", statement.formula);
  for (const SourceFile& file : statement.references)
    text += heading("###", "Reference") + code_block(file.language, file.text);
  text += tensors_of(statement) + cases_of(statement);
  text += heading("###", "Bound") + code_block("", join(wrap(statement.bound, kPageWidth), "\n"));
  for (const SourceFile& file : statement.starters)
    text += heading("###", "Starter: " + file.name) + code_block(file.language, file.text);
  return text;
}

}  // namespace

std::string format_statements(const std::string& title, const std::vector<Statement>& statements) {
  std::string text = title.empty() ? "" : heading("#", title);
  for (const Statement& statement : statements) text += format_statement(statement);
  return text.erase(0, 1);
}

}  // namespace kjudge
