#include "code/reference_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "code/tokens.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using Tokens = std::vector<Token>;
using Names = std::set<std::string_view>;

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

/// How many brackets are open at each token.
std::vector<int> nesting_of(const Tokens& tokens) {
  std::vector<int> nesting;
  int open = 0;
  for (const Token& token : tokens) {
    open -= is_one_of(token, {")", "]", "}"}) ? 1 : 0;
    nesting.push_back(open);
    open += is_one_of(token, {"(", "[", "{"}) ? 1 : 0;
  }
  return nesting;
}

bool follows(const Tokens& tokens, size_t at, std::initializer_list<std::string_view> words) {
  return at > 0 && is_one_of(tokens[at - 1], words);
}

bool precedes(const Tokens& tokens, size_t at, std::initializer_list<std::string_view> words) {
  return at + 1 < tokens.size() && is_one_of(tokens[at + 1], words);
}

bool is_foreign_attribute(const Tokens& tokens, size_t at) {
  return follows(tokens, at, {"."}) && !follows(tokens, at - 1, {"self"});
}

/// The names that the line assigns with "=", those of self's attributes included.
Names assigned_names(const Tokens& tokens) {
  const std::vector<int> nesting = nesting_of(tokens);
  size_t targets_end = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (nesting[at] == 0 && tokens[at].is("=")) targets_end = at;
  }
  Names names;
  for (size_t at = 0; at < targets_end; ++at) {
    if (tokens[at].is_name() && nesting[at] == 0 && precedes(tokens, at, {",", "=", ":"}) &&
        !is_foreign_attribute(tokens, at) && !follows(tokens, at, {":"}))
      names.insert(tokens[at].text);
  }
  return names;
}

/// The names that the file is free to choose. Any other name says what is computed.
Names own_names(const std::vector<PythonLine>& lines) {
  Names names;
  for (const auto& [depth, tokens, end] : lines) {
    names.merge(assigned_names(tokens));
    const std::vector<int> nesting = nesting_of(tokens);
    for (size_t at = 0; at < tokens.size(); ++at) {
      const bool parameter =
          tokens[0].is("def") && nesting[at] == 1 && follows(tokens, at, {"(", ",", "*"});
      if (tokens[at].is_name() && (parameter || follows(tokens, at, {"def", "class", "for", "as"})))
        names.insert(tokens[at].text);
    }
  }
  for (const char* name : {"Model", "forward", "get_inputs", "get_init_inputs", "training"})
    names.erase(name);
  std::erase_if(names, [](std::string_view name) { return name.starts_with("__"); });
  return names;
}

std::string name_in_stem(std::string_view stem) {
  const std::set<std::string> fillers{"torch", "torchcode", "pytorch", "code",     "example",
                                      "model", "reference", "ref",     "baseline", "problem",
                                      "ori",   "original",  "main",    "test"};
  std::vector<std::string> words = split(stem, '_');
  std::erase_if(words, [&](const std::string& word) {
    return word.empty() || fillers.contains(caseless_name(word));
  });
  const auto is_number = [](const std::string& word) { return parse_whole(word).has_value(); };
  return std::ranges::all_of(words, is_number) ? "" : join(words, "_");
}

/// The operator that the token calls or stands for, or "".
std::string operator_at(const Tokens& tokens, size_t at, bool in_forward) {
  static const std::map<std::string_view, std::string> kSymbols{
      {"+", "add"}, {"-", "sub"}, {"*", "mul"}, {"/", "div"}, {"@", "matmul"}};
  const Token& token = tokens[at];
  if (token.kind == Token::Kind::kSymbol) {
    const bool binary = at > 0 && !tokens[at - 1].is("return") &&
                        (tokens[at - 1].kind != Token::Kind::kSymbol || tokens[at - 1].is(")"));
    if (!in_forward || !binary || !kSymbols.contains(token.text)) return "";
    return token.is("*") && precedes(tokens, at, {"*"}) ? "pow" : kSymbols.at(token.text);
  }
  if (!token.is_name() || !is_foreign_attribute(tokens, at) || !precedes(tokens, at, {"("}) ||
      (!in_forward && !follows(tokens, at - 1, {"nn"})) ||
      is_one_of(token, {"Parameter", "Sequential", "ModuleList", "size", "dim", "view", "reshape",
                        "contiguous", "to", "float", "unsqueeze", "squeeze", "append", "clone"}))
    return "";
  return caseless_name(token.text);
}

std::string name_of_operators(std::string_view source) {
  constexpr size_t kMostOperators = 4;
  std::vector<std::string> operators;
  bool in_model = false;
  bool in_forward = false;
  for (const auto& [depth, tokens, end] : python_lines(source)) {
    if (depth == 0) in_model = tokens[0].is("class") && precedes(tokens, 0, {"Model"});
    if (tokens[0].is("def")) in_forward = !precedes(tokens, 0, {"__init__"});
    for (size_t at = 0; in_model && !tokens[0].is("def") && at < tokens.size(); ++at) {
      const std::string name = operator_at(tokens, at, in_forward);
      if (!name.empty() && operators.size() < kMostOperators &&
          std::ranges::count(operators, name) == 0)
        operators.push_back(name);
    }
  }
  return join(operators, "_");
}

}  // namespace

std::string code_sha256(std::string_view source) {
  const std::vector<PythonLine> lines = python_lines(source);
  const Names own = own_names(lines);
  std::map<std::string_view, size_t> numbers;
  std::string text;
  for (const auto& [depth, tokens, end] : lines) {
    const std::vector<int> nesting = nesting_of(tokens);
    text += fmt::format("\n{}", depth);
    for (size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      // A formatter adds a comma after the last argument. In x[0,] or (x,) it has a meaning.
      if (token.is(",") && precedes(tokens, at, {")", "]", "}"}) &&
          !follows(tokens, at - std::min<size_t>(at, 1), {"(", "["}))
        continue;
      const bool keyword_argument =
          nesting[at] > 0 && precedes(tokens, at, {"="}) && !tokens[0].is("def");
      const bool imported =
          is_one_of(tokens[0], {"import", "from"}) && !follows(tokens, at, {"as"});
      if (token.is_name() && own.contains(token.text) && !keyword_argument && !imported &&
          !is_foreign_attribute(tokens, at)) {
        text += fmt::format(" ${}", numbers.emplace(token.text, numbers.size()).first->second);
      } else {
        text += fmt::format(" {}{}:{}", token.kind == Token::Kind::kString ? "'" : "",
                            token.text.size(), token.text);
      }
    }
  }
  return sha256(text);
}

std::string operator_name(std::string_view file_stem, std::string_view source) {
  constexpr size_t kMostWidth = 60;
  const std::string name = name_in_stem(file_stem);
  return shorten(printable(name.empty() ? name_of_operators(source) : name), kMostWidth);
}

bool may_change_process(std::string_view source) {
  static const std::set<std::string_view> kWords{
      "backends", "library",   "environ", "cpp_extension", "ctypes", "sys",       "_C",
      "_dynamo",  "_inductor", "compile", "jit",           "triton", "__enter__", "threading"};
  const auto may_change = [](const Token& token) {
    const std::string_view name = token.text;
    return token.is_name() && (kWords.contains(name) || name.starts_with("set_") ||
                               name.starts_with("use_det") || name.starts_with("register_module_"));
  };
  return std::ranges::any_of(python_lines(source), [&](const PythonLine& line) {
    return std::ranges::any_of(line.tokens, may_change);
  });
}

std::string with_constant(std::string_view source, std::string_view name, std::string_view value) {
  size_t after = 0;
  std::vector<std::string> known;
  for (const auto& [depth, tokens, end] : python_lines(source)) {
    for (const std::string_view assigned : depth == 0 ? assigned_names(tokens) : Names()) {
      known.emplace_back(assigned);
      if (assigned == name) after = end;
    }
  }
  if (known.empty())
    throw UsageError(fmt::format("the reference sets no constant such as {} = 16", name));
  if (after == 0) throw UsageError(unknown_name("constant of the reference", name, known));
  return fmt::format("{}; {} = {}{}", source.substr(0, after), name, value, source.substr(after));
}

}  // namespace kjudge
