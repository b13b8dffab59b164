// What kjudge and its worker say to each other: one JSON line per request, and one per reply.
#pragma once

#include "judge/checked_calls.hpp"
#include "problem/case.hpp"
#include "record/record.hpp"

namespace kjudge {

/// A PyTorch reference. Its cases are the variants of its inputs, and have nothing but an id.
struct ModelReference {
  std::string path;
  std::string mode;  ///< "train" or "eval"
};

/// What a worker needs of a task that is not built in.
struct AddedTask {
  std::string contract;
  std::string reference;  ///< its module's path
  std::string baseline;
};

inline constexpr std::string_view kDeclaredInputs = "declared";

struct CaseJob {
  std::string task;
  std::optional<AddedTask> added;
  std::optional<ModelReference> reference;
  Case spec;
  uint64_t run_seed = 0;
  bool timed = false;
  int64_t least_calls = 0;
  double timeout_s = 0;
  bool under_tool = false;  ///< a profiler or sanitizer is watching: no holds, guards or baseline
  bool find_own_kernel = false;  ///< afterwards, see whether a Python entry has a kernel
  /// For `kjudge bench`: up to this many samples of one role, in place of the timing protocol.
  int64_t samples = 0;
  Role role = Role::kSubmission;
  /// For `kjudge compare`: time the submission against its rival, until half the 95% interval of
  /// their ratio is this share.
  std::optional<double> duel_precision;
};

/// To load a submission for the job, or else to judge the job. A worker that has loaded no
/// submission judges the baseline in its place. A second submission is the first one's rival.
struct Request {
  std::optional<std::string> load;
  CaseJob job;
};

struct CaseOutcome {
  CaseResult result;
  bool tainted = false;   ///< the worker must not be used again
  bool unclear = false;   ///< the failure may be the judge's or the machine's
  int64_t calls = 0;      ///< how often the submission was called
  bool of_rival = false;  ///< the last call was the rival's
  std::optional<bool> own_kernel;
};

/// A worker opens with its environment or an error.
struct Reply {
  std::optional<std::string> error;
  std::optional<Environment> environment;
  std::optional<CaseResult> load_failure;
  std::optional<CaseOutcome> outcome;
  // Either of these is a notice: the answer is yet to come.
  std::optional<int64_t> reserved_bytes;  ///< host memory for the case
  std::optional<bool> building;
};

std::string format_message(const Request& request);
std::string format_message(const Reply& reply);

// These throw a std::exception if the line is not such a message.
Request parse_request(std::string_view line);
Reply parse_reply(std::string_view line);

}  // namespace kjudge
