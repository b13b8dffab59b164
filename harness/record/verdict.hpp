// Verdicts.
#pragma once

#include <array>
#include <string_view>

namespace kjudge {

/// From the lightest to the gravest.
enum class Verdict {
  kAccepted,
  kSkipped,
  kUnsupported,
  kMemoryLimit,
  kTimeLimit,
  kRuntimeError,
  kWrongAnswer,
  kRuleViolation,
  kCompileError,
  kJudgeError,
};

inline constexpr std::array<std::string_view, 10> kVerdictNames{
    "accepted",      "skipped",      "unsupported",    "memory_limit",  "time_limit",
    "runtime_error", "wrong_answer", "rule_violation", "compile_error", "judge_error"};

inline std::string_view verdict_name(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

inline bool is_failure(Verdict verdict) { return verdict > Verdict::kSkipped; }

}  // namespace kjudge
