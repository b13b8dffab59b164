#include "code/python_imports.hpp"

#include "code/tokens.hpp"

namespace kjudge {
namespace {

using Tokens = std::vector<Token>;

void add_imports(const Tokens& line, std::vector<std::string>& modules) {
  std::string package;
  std::string name;
  bool from = false;
  bool importing = false;
  bool alias = false;
  const auto end_name = [&] {
    if (importing && !name.empty()) modules.push_back(package + name);
    name.clear();
    alias = false;
  };
  for (const Token& token : line) {
    if (token.is("from") || token.is(";")) {
      end_name();
      from = token.is("from");
      importing = false;
    } else if (token.is("import")) {
      package = from ? name + (name.ends_with('.') ? "" : ".") : "";
      end_name();
      importing = true;
    } else if (token.is(",")) {
      end_name();
    } else if (token.is("as")) {
      alias = true;
    } else if (!alias && !token.is("(") && !token.is(")")) {
      name += token.text;
    }
  }
  end_name();
}

bool opens_main_block(const Tokens& line) {
  std::string text;
  for (const Token& token : line) text += token.text;
  return text.starts_with("if__name__==__main__:");
}

}  // namespace

std::vector<std::string> python_imports(std::string_view source) {
  std::vector<std::string> modules;
  bool in_main_block = false;
  for (const PythonLine& line : python_lines(source)) {
    if (line.depth == 0) in_main_block = opens_main_block(line.tokens);
    if (!in_main_block) add_imports(line.tokens, modules);
  }
  return modules;
}

}  // namespace kjudge
