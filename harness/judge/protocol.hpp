// What kjudge and its worker say to each other: one JSON line per request, and one per reply.
#pragma once

#include "judge/trial.hpp"
#include "report/record.hpp"
#include "tasks/case.hpp"

namespace kjudge {

struct CaseJob {
  std::string task;
  Case spec;
  uint64_t run_seed = 0;
  bool timed = false;
  int64_t least_calls = 0;
  double timeout_s = 0;
  bool under_tool = false;  ///< a profiler or sanitizer is watching: no holds, guards or baseline
  /// For `kjudge bench`: up to this many samples of one role, in place of the timing protocol.
  int64_t samples = 0;
  Role role = Role::kSubmission;
};

/// One of the two is set. A worker that has loaded no submission judges the baseline in its place.
struct Request {
  std::optional<std::string> load;
  std::optional<CaseJob> judge;
};

struct CaseOutcome {
  CaseResult result;
  bool tainted = false;  ///< the worker must not be used again
  bool unclear = false;  ///< the failure may be the judge's or the machine's
  int64_t calls = 0;     ///< how often the submission was called
};

/// A worker opens with its environment or an error.
struct Reply {
  std::optional<std::string> error;
  std::optional<Environment> environment;
  std::optional<int64_t> reserved_bytes;  ///< host memory for the case; the outcome is yet to come
  std::optional<CaseOutcome> outcome;
};

std::string format_message(const Request& request);
std::string format_message(const Reply& reply);

// These throw a std::exception if the line is not such a message.
Request parse_request(std::string_view line);
Reply parse_reply(std::string_view line);

}  // namespace kjudge
