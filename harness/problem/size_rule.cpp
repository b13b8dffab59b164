#include "problem/size_rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64, "a Number holds every int64 exactly");

/// Evaluates a rule while it parses it, by recursive descent.
class RuleParser {
 public:
  RuleParser(const std::string& rule, RuleKind kind, const NamedSizes& sizes)
      : rule_(rule), kind_(kind), rest_(rule), sizes_(sizes) {}

  /// Throws if the rule is malformed. What depends on the sizes goes into `fault`.
  Number parse() {
    const Number value = expression();
    if (!trim(rest_).empty() || (kind_ == RuleKind::kCondition && !compared_)) malformed();
    if (value < 0 && !has_sign()) note_fault(fmt::format("is {:.0f}", value));
    return value;
  }

  std::string fault;  ///< the first reason why these sizes give the rule no value
  std::vector<std::string> names_used;

 private:
  bool has_sign() const { return kind_ == RuleKind::kInteger || kind_ == RuleKind::kCondition; }

  std::string subject() const {
    const char* noun = kind_ == RuleKind::kCondition ? "condition" : "value";
    return fmt::format("the {} {}", kind_ == RuleKind::kSize ? "size" : noun, in_quotes(rule_));
  }

  [[noreturn]] void malformed() const {
    throw UsageError(fmt::format(
        "{} is no formula; write numbers and names with + - * / // % and brackets{}", subject(),
        kind_ == RuleKind::kCondition
            ? R"(, compare them with == != < <= > >=, and join comparisons with "and" and "or")"
            : ""));
  }

  void note_fault(const std::string& what) {
    if (fault.empty()) fault = fmt::format("{} {}", subject(), what);
  }

  /// Gives 0 for a value that overflows, so that parsing can go on.
  Number in_range(Number value) {
    const Number limit = kind_ == RuleKind::kCount ? 0x1p1000L : INT64_MAX;
    if (std::abs(value) <= limit) return value;
    note_fault("overflows");
    return 0;
  }

  bool take(std::string_view sign) {
    rest_ = trim(rest_);
    const bool there = rest_.starts_with(sign);
    if (there) rest_.remove_prefix(sign.size());
    return there;
  }

  std::string_view next_word() {
    rest_ = trim(rest_);
    return rest_.substr(0, rest_.find_first_of(" \t+-*/%()<>=!"));
  }

  bool take_word(std::string_view word) { return next_word() == word && take(word); }

  Number expression() { return kind_ == RuleKind::kCondition ? either() : sum(); }

  /// Parses the right side of "and" or "or". If the left side has `decided` the answer, a fault on
  /// the right does not count: "k == 0 or D % k == 0" holds for k = 0.
  Number right_side(Number left, bool decided, Number (RuleParser::*side)()) {
    const std::string earlier_fault = fault;
    const Number right = (this->*side)();
    if (decided) fault = earlier_fault;
    return decided ? left : right;
  }

  Number either() {
    Number value = both();
    while (take_word("or")) value = right_side(value, value != 0, &RuleParser::both);
    return value;
  }

  Number both() {
    Number value = comparison();
    while (take_word("and")) value = right_side(value, value == 0, &RuleParser::comparison);
    return value;
  }

  /// Comparisons chain: "1 <= k <= D".
  Number comparison() {
    Number left = sum();
    std::optional<bool> holds;
    for (;;) {
      const bool unequal = take("!=");
      const bool less = !unequal && take("<");
      const bool greater = !unequal && !less && take(">");
      const bool equal = !unequal && take(less || greater ? "=" : "==");
      if (!unequal && !less && !greater && !equal) break;
      const Number right = sum();
      const bool step = left == right ? equal : unequal || (left < right ? less : greater);
      holds = holds.value_or(true) && step;
      compared_ = true;
      left = right;
    }
    return holds ? static_cast<Number>(*holds) : left;
  }

  Number sum() {
    for (Number value = product();;) {
      const bool plus = take("+");
      if (!plus && !take("-")) return value;
      value = in_range(plus ? value + product() : value - product());
    }
  }

  Number product() {
    for (Number value = operand();;) {
      if (take("*")) {
        value = in_range(value * operand());
      } else if (take("//")) {
        const Number by = divisor();
        value = (value - remainder(value, by)) / by;
      } else if (take("/")) {
        value = quotient(value, divisor());
      } else if (take("%")) {
        value = remainder(value, divisor());
      } else {
        return value;
      }
    }
  }

  Number divisor() {
    const Number value = operand();
    if (value > 0) return value;
    note_fault(fmt::format("divides by {:.0f}", value));
    return 1;
  }

  static Number remainder(Number value, Number by) {
    const Number rest = std::fmod(value, by);
    return rest < 0 ? rest + by : rest;
  }

  Number quotient(Number value, Number by) {
    if (kind_ != RuleKind::kCount && remainder(value, by) != 0)
      note_fault(fmt::format("is not whole: {:.0f} does not divide {:.0f}", by, value));
    return value / by;
  }

  Number operand() {
    if (has_sign() && take("-")) return 0 - operand();
    if (take("(")) {
      const Number value = expression();
      if (!take(")")) malformed();
      return value;
    }
    const std::string word(next_word());
    rest_.remove_prefix(word.size());
    if (const auto number = parse_whole(word); number && *number <= INT64_MAX)
      return static_cast<Number>(*number);
    if (!is_identifier(word) && word != kLeadingAxes) malformed();
    if (!sizes_.contains(word)) {
      std::vector<std::string> known;
      for (const auto& [name, size] : sizes_) known.push_back(name);
      throw UsageError(unknown_name("axis or whole parameter", word, known));
    }
    if (std::ranges::count(names_used, word) == 0) names_used.push_back(word);
    return static_cast<Number>(sizes_.at(word));
  }

  const std::string& rule_;
  RuleKind kind_;
  std::string_view rest_;
  const NamedSizes& sizes_;
  bool compared_ = false;
};

int64_t evaluate_whole(const std::string& rule, RuleKind kind, const NamedSizes& sizes) {
  RuleParser parser(rule, kind, sizes);
  const Number value = parser.parse();
  if (!parser.fault.empty()) throw UsageError(parser.fault);
  return static_cast<int64_t>(value);
}

}  // namespace

std::vector<std::string> check_rule(const std::string& rule, RuleKind kind,
                                    const NamedSizes& names) {
  RuleParser parser(rule, kind, names);
  parser.parse();
  return parser.names_used;
}

int64_t evaluate_size(const std::string& rule, const NamedSizes& sizes) {
  return evaluate_whole(rule, RuleKind::kSize, sizes);
}

int64_t evaluate_integer(const std::string& rule, const NamedSizes& sizes) {
  return evaluate_whole(rule, RuleKind::kInteger, sizes);
}

bool evaluate_condition(const std::string& rule, const NamedSizes& sizes) {
  return evaluate_whole(rule, RuleKind::kCondition, sizes) != 0;
}

std::optional<double> evaluate_count(const std::string& rule, const NamedSizes& sizes) {
  RuleParser parser(rule, RuleKind::kCount, sizes);
  const Number value = parser.parse();
  if (!parser.fault.empty()) return std::nullopt;
  return static_cast<double>(value);
}

}  // namespace kjudge
