#include "code/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

namespace kjudge {
namespace {

using Kind = Token::Kind;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_name_letter(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return code >= 0x80 || std::isalnum(code) != 0 || letter == '_';
}

class Scanner {
 public:
  explicit Scanner(std::string_view source) : source_(source) { skip("\xEF\xBB\xBF"); }

  bool done() const { return at_ == source_.size(); }
  size_t position() const { return at_; }
  bool sees(std::string_view text) const { return source_.substr(at_).starts_with(text); }

  bool skip(std::string_view text) {
    const bool seen = sees(text);
    if (seen) at_ += text.size();
    return seen;
  }
  size_t skip_any(std::string_view letters) {
    return take_until(source_.find_first_not_of(letters, at_)).size();
  }
  void skip_line() { take_until(source_.find_first_of("\r\n", at_)); }
  std::string_view take_past(std::string_view closing) {
    const std::string_view text = take_until(source_.find(closing, at_));
    skip(closing);
    return text;
  }

  Token next() {
    for (const std::string_view quote : {R"(""")", "'''", "\"", "'"}) {
      if (skip(quote)) return {Kind::kString, quoted(quote)};
    }
    const size_t start = at_;
    if (is_digit(letter(0)) || (letter(0) == '.' && is_digit(letter(1)))) {
      while (is_name_letter(letter(0)) || letter(0) == '.') {
        const bool exponent = letter(0) == 'e' || letter(0) == 'E';
        at_ += exponent && (letter(1) == '-' || letter(1) == '+') ? size_t{2} : size_t{1};
      }
      return {Kind::kNumber, source_.substr(start, at_ - start)};
    }
    while (is_name_letter(letter(0))) ++at_;
    if (at_ > start) return {Kind::kName, source_.substr(start, at_ - start)};
    // "==" and "+=" are one token each, so that a lone "=" always assigns.
    const bool pair =
        sees("::") || (letter(1) == '=' &&
                       std::string_view("=!<>+-*/%&|^@").find(letter(0)) != std::string_view::npos);
    return {Kind::kSymbol, take_until(at_ + (pair ? 2 : 1))};
  }

 private:
  char letter(size_t ahead) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  std::string_view take_until(size_t end) {
    const size_t start = std::exchange(at_, std::min(end, source_.size()));
    return source_.substr(start, at_ - start);
  }
  /// A string that is left open ends with its line, unless it has three quotes.
  std::string_view quoted(std::string_view quote) {
    const size_t start = at_;
    while (!done() && !sees(quote) && (quote.size() > 1 || !sees("\n")))
      take_until(at_ + (sees("\\") ? 2 : 1));
    const std::string_view text = source_.substr(start, at_ - start);
    skip(quote);
    return text;
  }

  std::string_view source_;
  size_t at_ = 0;
};

PythonLine read_logical_line(Scanner& scanner) {
  PythonLine line;
  size_t brackets = 0;
  while (true) {
    scanner.skip_any(brackets > 0 ? " \t\f\r\n" : " \t\f");
    if (scanner.done() || scanner.sees("\r") || scanner.sees("\n")) break;
    if (scanner.sees("#")) {
      scanner.skip_line();
    } else if (scanner.skip("\\")) {
      scanner.skip("\r");
      scanner.skip("\n");
    } else {
      const Token token = line.tokens.emplace_back(scanner.next());
      line.end = scanner.position();
      if (token.is("(") || token.is("[") || token.is("{")) ++brackets;
      if (brackets > 0 && (token.is(")") || token.is("]") || token.is("}"))) --brackets;
    }
  }
  return line;
}

bool is_docstring(const std::vector<Token>& tokens) {
  return tokens.back().kind == Kind::kString && std::ranges::all_of(tokens, [](const Token& token) {
           return token.kind == Kind::kString || token.is("r") || token.is("u");
         });
}

}  // namespace

std::vector<PythonLine> python_lines(std::string_view source) {
  std::vector<PythonLine> lines;
  std::vector<size_t> indents{0};
  for (Scanner scanner(source); !scanner.done(); scanner.skip_any("\r\n")) {
    const size_t indent = scanner.skip_any(" \t");
    PythonLine line = read_logical_line(scanner);
    if (line.tokens.empty() || is_docstring(line.tokens)) continue;
    while (indent < indents.back()) indents.pop_back();
    if (indent > indents.back()) indents.push_back(indent);
    line.depth = indents.size() - 1;
    lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<Token> cpp_tokens(std::string_view source) {
  std::vector<Token> tokens;
  for (Scanner scanner(source); !scanner.done();) {
    if (scanner.skip_any(" \t\f\r\n\\") > 0) continue;
    if (scanner.sees("//")) {
      scanner.skip_line();
    } else if (scanner.skip("/*")) {
      scanner.take_past("*/");
    } else {
      tokens.push_back(scanner.next());
    }
  }
  return tokens;
}

}  // namespace kjudge
