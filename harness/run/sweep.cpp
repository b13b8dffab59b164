#include "run/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "run/macro_use.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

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
                           const std::vector<std::string>& compiler_flags) {
  std::vector<bool> naming;
  std::vector<bool> including;
  for (const SubmissionSpec& submission : submissions) {
    const MacroUse use = find_macro_use(submission, macro, compiler_flags);
    if (!use.overridden_in.empty()) {
      throw UsageError(fmt::format(
          "{0} defines {1} itself, which would undo --sweep; put that line between #ifndef {1} and "
          "#endif",
          printable(use.overridden_in), macro));
    }
    naming.push_back(use.used);
    including.push_back(use.unread_header);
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
  std::vector<std::vector<Alternatives>> by_submission(submissions.size());
  for (const Alternatives& macro : macros) {
    check_macro(macro, compiler_flags);
    const std::vector<bool> users = users_of(macro.name, submissions, compiler_flags);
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
