// What ends a case early. A process throws it, replies with it, and the parent throws it again.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "record/record.hpp"

namespace kjudge {

struct FailureReport {
  Verdict verdict = Verdict::kJudgeError;
  std::string message;
  std::optional<Mismatch> mismatch;
  std::optional<int64_t> needed_bytes;
  bool unclear = false;          ///< the cause may be another than the verdict says
  bool broken = false;           ///< the process that failed must not be used again
  bool cannot_share = false;     ///< the case may still work through host memory
  bool over_host_limit = false;  ///< it used more than --memory-limit; only the parent finds that
};

struct Failure : std::runtime_error {
  explicit Failure(FailureReport all) : std::runtime_error(all.message), report(std::move(all)) {}
  Failure(Verdict verdict, const std::string& message)
      : Failure(FailureReport{.verdict = verdict, .message = message}) {}

  FailureReport report;
};

}  // namespace kjudge
