#include "problem/size_rule.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

class SizeParser {
 public:
  SizeParser(const std::string& rule, const NamedSizes& sizes)
      : rule_(rule), rest_(rule), sizes_(sizes) {}

  int64_t whole() {
    const int64_t value = sum();
    if (!trim(rest_).empty()) malformed();
    if (value < 0) note_fault(fmt::format("is {}", value));
    return value;
  }

  std::string fault;  ///< the first that the sizes caused

 private:
  [[noreturn]] void malformed() const {
    throw UsageError(fmt::format(
        "the size {} is no formula; write numbers and names with + - * / // and brackets",
        in_quotes(rule_)));
  }
  void note_fault(const std::string& what) {
    if (fault.empty()) fault = fmt::format("the size {} {}", in_quotes(rule_), what);
  }

  bool take(std::string_view sign) {
    rest_ = trim(rest_);
    const bool there = rest_.starts_with(sign);
    if (there) rest_.remove_prefix(sign.size());
    return there;
  }

  int64_t sum() {
    for (int64_t value = product();;) {
      const bool plus = take("+");
      if (!plus && !take("-")) return value;
      const int64_t term = product();
      if (plus ? __builtin_add_overflow(value, term, &value)
               : __builtin_sub_overflow(value, term, &value))
        note_fault("overflows");
    }
  }

  int64_t product() {
    for (int64_t value = operand();;) {
      if (take("*")) {
        if (__builtin_mul_overflow(value, operand(), &value)) note_fault("overflows");
        continue;
      }
      const bool rounds = take("//");
      if (!rounds && !take("/")) return value;
      const int64_t divisor = operand();
      if (divisor <= 0) {
        note_fault(fmt::format("divides by {}", divisor));
        continue;
      }
      if (!rounds && value % divisor != 0)
        note_fault(fmt::format("is not whole: {} does not divide {}", divisor, value));
      value = value / divisor - (value % divisor < 0 ? 1 : 0);
    }
  }

  int64_t operand() {
    if (take("(")) {
      const int64_t value = sum();
      if (!take(")")) malformed();
      return value;
    }
    const std::string word(rest_.substr(0, rest_.find_first_of(" \t+-*/()")));
    rest_.remove_prefix(word.size());
    if (const auto number = parse_whole(word); number && *number <= INT64_MAX)
      return static_cast<int64_t>(*number);
    if (!is_identifier(word)) malformed();
    if (sizes_.contains(word)) return sizes_.at(word);
    std::vector<std::string> known;
    for (const auto& [name, size] : sizes_) known.push_back(name);
    throw UsageError(unknown_name("axis or whole parameter", word, known));
  }

  const std::string& rule_;
  std::string_view rest_;
  const NamedSizes& sizes_;
};

}  // namespace

int64_t evaluate_size(const std::string& rule, const NamedSizes& sizes) {
  SizeParser parser(rule, sizes);
  const int64_t value = parser.whole();
  if (!parser.fault.empty()) throw UsageError(parser.fault);
  return value;
}

void check_size_rule(const std::string& rule, const NamedSizes& names) {
  SizeParser(rule, names).whole();
}

}  // namespace kjudge
