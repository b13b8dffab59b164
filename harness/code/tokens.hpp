// Source text as tokens, without comments or layout. It takes any bytes, and never fails.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace kjudge {

struct Token {
  enum class Kind { kName, kNumber, kString, kSymbol };

  Kind kind = Kind::kSymbol;
  std::string_view text;  ///< a part of the source; a string's is without its quotes

  bool is_name() const { return kind == Kind::kName; }
  bool is(std::string_view word) const { return kind != Kind::kString && text == word; }
};

/// One logical line of Python, which brackets may continue over many lines of text.
struct PythonLine {
  size_t depth = 0;  ///< how many blocks it lies in
  std::vector<Token> tokens;
  size_t end = 0;  ///< where its last token ends in the source
};

/// Leaves out docstrings too.
std::vector<PythonLine> python_lines(std::string_view source);

/// For C++ and CUDA.
std::vector<Token> cpp_tokens(std::string_view source);

}  // namespace kjudge
