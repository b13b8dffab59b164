#include "code/sketch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "code/tokens.hpp"

namespace kjudge {
namespace {

constexpr size_t kShingleTokens = 8;
constexpr size_t kLeastShingles = 4;

/// Records store sketches, so this must give the same on every machine, as std::hash need not.
uint64_t scramble(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

uint64_t hash_text(std::string_view text) {
  uint64_t hash = text.size();
  for (const char letter : text) hash = scramble(hash + static_cast<unsigned char>(letter));
  return hash;
}

struct Word {
  uint64_t hash = 0;
  bool renamable = false;
};

/// Keywords and members, such as the tanh of torch.tanh, keep their names.
bool is_renamable(const std::vector<Token>& tokens, size_t at) {
  static const std::set<std::string_view> kKeywords{
      "auto", "class", "const", "def",    "double", "else", "float",      "for",       "if",
      "in",   "int",   "while", "return", "import", "void", "__global__", "__shared__"};
  const bool member =
      at > 1 && (tokens[at - 1].is(".") || tokens[at - 1].is("::")) && !tokens[at - 2].is("self");
  return tokens[at].is_name() && !member && !kKeywords.contains(tokens[at].text);
}

void add_words(const std::vector<Token>& tokens, bool python, std::vector<Word>& words) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.kind != Token::Kind::kString) {
      words.push_back({hash_text(token.text), is_renamable(tokens, at)});
    } else if (python && token.text.find('\n') != std::string_view::npos) {
      add_words(cpp_tokens(token.text), false, words);
    } else {
      words.emplace_back();
    }
  }
}

/// A variable stands for the place of its first use in the run, which a renaming does not change.
uint64_t hash_run(std::span<const Word> run) {
  uint64_t hash = 0;
  for (const Word& word : run) {
    const auto first = std::ranges::find(run, word.hash, &Word::hash) - run.begin();
    hash = scramble(hash + 1 + (word.renamable ? static_cast<uint64_t>(first + 1) : word.hash));
  }
  return hash;
}

}  // namespace

void add_shingles(std::string_view source, bool python, Shingles& shingles) {
  std::vector<Word> words;
  if (python) {
    for (const PythonLine& line : python_lines(source)) add_words(line.tokens, true, words);
  } else {
    add_words(cpp_tokens(source), false, words);
  }
  for (size_t at = 0; at + kShingleTokens <= words.size(); ++at)
    shingles.insert(hash_run(std::span(words).subspan(at, kShingleTokens)));
}

std::string sketch_of(const Shingles& own, const Shingles& given) {
  std::vector<uint64_t> least(kSketchValues, UINT64_MAX);
  size_t count = 0;
  for (const uint64_t shingle : own) {
    if (given.contains(shingle)) continue;
    ++count;
    for (size_t i = 0; i < kSketchValues; ++i) least[i] = std::min(least[i], scramble(shingle + i));
  }
  if (count < kLeastShingles) return "";
  std::string sketch;
  for (const uint64_t value : least) sketch += fmt::format("{:04x}", value & 0xffff);
  return sketch;
}

double similarity(std::string_view a, std::string_view b) {
  if (a.size() != kSketchValues * kSketchDigits || b.size() != a.size()) return 0;
  double equal = 0;
  for (size_t at = 0; at < a.size(); at += kSketchDigits)
    equal += a.substr(at, kSketchDigits) == b.substr(at, kSketchDigits) ? 1 : 0;
  return equal / kSketchValues;
}

}  // namespace kjudge
