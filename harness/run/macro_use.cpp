#include "run/macro_use.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "code/tokens.hpp"
#include "support/home.hpp"

namespace kjudge {
namespace {

using Tokens = std::span<const Token>;

/// CUTLASS has about a thousand.
constexpr size_t kMostHeaders = 4096;

/// The values of an option such as -I, joined to it or in the next word.
std::vector<fs::path> values_of(std::string_view option, const std::vector<std::string>& flags) {
  std::vector<fs::path> values;
  for (size_t i = 0; i < flags.size(); ++i) {
    if (!flags[i].starts_with(option)) continue;
    const std::string joined = flags[i].substr(option.size());
    if (!joined.empty()) values.emplace_back(joined.substr(joined.starts_with('=') ? 1 : 0));
    if (joined.empty() && i + 1 < flags.size()) values.emplace_back(flags[i + 1]);
  }
  return values;
}

/// The tokens up to the end of the first one's line, which a backslash continues.
Tokens first_line(Tokens tokens, std::string_view source) {
  const auto offset = [&](const Token& token) {
    return static_cast<size_t>(token.text.data() - source.data());
  };
  size_t end = source.find('\n', offset(tokens.front()));
  while (end != std::string_view::npos &&
         (source.substr(0, end).ends_with('\\') || source.substr(0, end).ends_with("\\\r")))
    end = source.find('\n', end + 1);
  const auto later = [&](const Token& token) { return offset(token) > end; };
  return {tokens.begin(), std::ranges::find_if(tokens, later)};
}

/// One #if that the scan is inside.
struct Condition {
  bool names_macro = false;
  bool is_off = false;  ///< #if 0
};

class Scan {
 public:
  Scan(std::string macro, const std::vector<std::string>& flags) : macro_(std::move(macro)) {
    for (const char* option : {"-iquote", "-I", "--include-path", "-isystem"})
      std::ranges::copy(values_of(option, flags), std::back_inserter(folders_));
    folders_.push_back(home_folder() / "include");
    for (const fs::path& header : values_of("-include", flags)) include(header, ".");
  }

  void read(const fs::path& file, std::string_view source) {
    const std::vector<Token> tokens = cpp_tokens(source);
    for (Tokens rest = tokens; !rest.empty();) {
      const Tokens line = first_line(rest, source);
      rest = rest.subspan(line.size());
      if (line.size() > 1 && line[0].is("#")) {
        directive(file, line[1].text, line.subspan(2));
      } else if (!inside(&Condition::is_off)) {
        use_.used |= names_macro(line);
      }
    }
  }

  const MacroUse& use() const { return use_; }

 private:
  bool inside(bool Condition::*kind) const { return std::ranges::any_of(conditions_, kind); }

  bool names_macro(Tokens tokens) const {
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].is(macro_)) return true;
      // The separator in 1'000 opens what the tokens take for a string.
      const bool after_separator = i > 0 && tokens[i - 1].kind == Token::Kind::kNumber &&
                                   tokens[i].kind == Token::Kind::kString;
      if (after_separator && tokens[i].text.find(macro_) != std::string_view::npos) return true;
    }
    return false;
  }

  void directive(const fs::path& file, std::string_view keyword, Tokens words) {
    if (keyword.starts_with("if")) conditions_.emplace_back();
    if (!conditions_.empty() && (keyword.starts_with("if") || keyword.starts_with("el"))) {
      conditions_.back().names_macro |= names_macro(words);
      conditions_.back().is_off = words.size() == 1 && words[0].is("0");
    }
    if (keyword == "endif" && !conditions_.empty()) conditions_.pop_back();
    if (words.empty() || inside(&Condition::is_off)) return;

    if (keyword == "include") return include_directive(file, words);
    if (keyword == "define" && words[0].is(macro_)) {
      if (!inside(&Condition::names_macro)) use_.overridden_in = file;
      return;
    }
    const bool asks_if_undefined =
        keyword == "ifndef" || (words.size() > 2 && words[0].is("!") && words[1].is("defined") &&
                                std::ranges::count(words, macro_, &Token::text) == 1 &&
                                names_macro(words.first(std::min<size_t>(words.size(), 4))));
    if (!asks_if_undefined && keyword != "undef") use_.used |= names_macro(words);
  }

  void include_directive(const fs::path& file, Tokens words) {
    if (words[0].kind == Token::Kind::kString) {
      include(words[0].text, file.has_parent_path() ? file.parent_path() : ".");
    } else if (words[0].is("<") && words.back().is(">")) {
      include(std::string_view(words[0].text.data() + 1, words.back().text.data()), "");
    } else {  // a macro names the header
      use_.used |= names_macro(words);
      use_.unread_header = true;
    }
  }

  /// `beside` is empty for a header in angle brackets, which is the system's if it is not found.
  void include(const fs::path& header, const fs::path& beside) {
    std::vector<fs::path> folders = folders_;
    if (!beside.empty()) folders.insert(folders.begin(), beside);
    for (const fs::path& folder : folders) {
      std::error_code error;
      const fs::path real = fs::canonical(folder / header, error);
      if (error || !fs::is_regular_file(real, error)) continue;
      if (!seen_.insert(real).second) return;
      const auto source =
          seen_.size() > kMostHeaders ? std::nullopt : read_plain_file(real, kMaxSourceBytes);
      if (source) read((folder / header).lexically_normal(), *source);
      use_.unread_header |= !source;
      return;
    }
    use_.unread_header |= !beside.empty();
  }

  std::string macro_;
  std::vector<fs::path> folders_;
  std::set<fs::path> seen_;
  std::vector<Condition> conditions_;
  MacroUse use_;
};

}  // namespace

MacroUse find_macro_use(const SubmissionSpec& submission, const std::string& macro,
                        const std::vector<std::string>& compiler_flags) {
  if (!submission.native()) return {};
  Scan scan(macro, compiler_flags);
  scan.read(submission.argument, read_source(submission));
  return scan.use();
}

}  // namespace kjudge
