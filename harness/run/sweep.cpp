#include "run/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <functional>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// What a source's own text shows of one macro.
struct MacroUse {
  bool named = false;
  bool defined = false;
  bool tested = false;       ///< as by #ifndef, which lets -D come first
  bool may_include = false;  ///< it includes a file of the user's, which may name the macro
};

MacroUse find_use(const SubmissionSpec& submission, const std::string& macro) {
  MacroUse use;
  if (!submission.native()) return use;
  for (std::string line : split(read_source(submission), '\n')) {
    line.resize(std::min(line.find("//"), line.size()));
    const bool directive = line.find('#') != std::string::npos;
    const bool quoted = line.find('"') != std::string::npos;
    std::ranges::replace_if(line, std::not_fn(is_word_letter), ' ');
    const std::vector<std::string> words = split_words(line);
    const std::string keyword = directive && !words.empty() ? words[0] : "";
    use.may_include |= keyword == "include" && quoted;
    if (std::ranges::count(words, macro) == 0) continue;
    use.named = true;
    use.defined |= keyword == "define" && words.size() > 1 && words[1] == macro;
    use.tested |= keyword == "ifndef" || keyword == "ifdef" ||
                  (directive && std::ranges::count(words, "defined") > 0);
  }
  return use;
}

void check_macro(const Alternatives& macro, const std::vector<std::string>& compiler_flags) {
  constexpr size_t kMostValueBytes = 64;
  // nvcc passes a definition through a shell, and splits it at commas.
  const auto is_plain = [](unsigned char letter) {
    return is_word_letter(letter) || letter == '.' || letter == '+' || letter == '-' ||
           letter == ':';
  };
  for (const std::string& value : macro.values) {
    if (value.size() <= kMostValueBytes && std::ranges::all_of(value, is_plain)) continue;
    if (value.find('=') != std::string::npos)
      throw UsageError("give each macro by itself, as in --sweep TILE=32,64 --sweep UNROLL=2,4");
    throw UsageError(
        fmt::format("--sweep {}: {} is not a number or a name of up to {} letters, such as 64, "
                    "0.5f or kj::float16",
                    macro.name, in_quotes(value), kMostValueBytes));
  }
  for (const std::string& flag : compiler_flags) {
    const std::string name = flag.substr(0, flag.find('='));
    if (name == "-D" + macro.name || name == macro.name)
      throw UsageError(
          fmt::format("--flags defines {}, and so does --sweep; give one", macro.name));
  }
}

/// For each submission, whether the macro is its. Without this, a mistyped name would build the
/// same kernel many times, and rank the noise.
std::vector<bool> users_of(const std::string& macro, const std::vector<SubmissionSpec>& submissions,
                           bool has_own_headers) {
  std::vector<bool> naming;
  std::vector<bool> including;
  for (const SubmissionSpec& submission : submissions) {
    const MacroUse use = find_use(submission, macro);
    if (use.defined && !use.tested) {
      throw UsageError(fmt::format(
          "{0} defines {1} itself, which would undo --sweep; put that line between #ifndef {1} and "
          "#endif",
          printable(submission.argument), macro));
    }
    naming.push_back(use.named);
    including.push_back(use.may_include || (has_own_headers && submission.native()));
  }
  for (const std::vector<bool>& users : {naming, including}) {
    if (std::count(users.begin(), users.end(), true) > 0) return users;
  }
  throw UsageError(
      fmt::format("--sweep {0}: no .cu or .cpp submission uses a macro {0}; for a constant of a "
                  "reference, use --set",
                  macro));
}

}  // namespace

std::vector<SubmissionSpec> swept(std::vector<SubmissionSpec> submissions,
                                  const std::vector<std::string>& sweep,
                                  const std::vector<std::string>& compiler_flags) {
  if (sweep.empty()) return submissions;
  const std::vector<Alternatives> macros = parse_alternatives("--sweep", sweep);
  combinations("--sweep", macros, kMaxSweepCombinations);
  const bool has_own_headers = std::ranges::any_of(
      compiler_flags, [](const std::string& flag) { return flag.starts_with("-I"); });
  std::vector<std::vector<Alternatives>> by_submission(submissions.size());
  for (const Alternatives& macro : macros) {
    check_macro(macro, compiler_flags);
    const std::vector<bool> users = users_of(macro.name, submissions, has_own_headers);
    for (size_t i = 0; i < users.size(); ++i) {
      if (users[i]) by_submission[i].push_back(macro);
    }
  }

  std::vector<SubmissionSpec> all;
  for (size_t i = 0; i < submissions.size(); ++i) {
    for (const Combination& one :
         combinations("--sweep", by_submission[i], kMaxSweepCombinations)) {
      SubmissionSpec& next = all.emplace_back(submissions[i]);
      next.macros = one;
      if (!one.empty()) next.name += fmt::format("[{}]", describe_combination(one));
    }
  }
  return all;
}

}  // namespace kjudge
