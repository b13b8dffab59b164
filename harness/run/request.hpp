// What is to be judged, as values. Making a request checks the options, and starts nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "run/device_choice.hpp"
#include "run/events.hpp"
#include "run/selection.hpp"
#include "submission/submission.hpp"

namespace kjudge {

struct Request {
  RunOptions options;
  std::vector<Selection> problems;  ///< each with all its cases, since the device picks the suite
  std::vector<SubmissionSpec> submissions;
  DeviceChoice device;
  uint64_t seed = 0;
  bool timed = true;
  bool digest_answers = false;  ///< of a reference that an entrant brought
};

/// Resolves the options' words. With `in_pairs` one submission may be named twice, to be compared
/// with itself. Throws UsageError.
Request make_request(const RunOptions& options, Events& events, bool in_pairs = false);

/// For problems and submissions that were found in another way than by the options' words.
Request make_request(const RunOptions& options, std::vector<Selection> problems,
                     std::vector<SubmissionSpec> submissions);

/// The problem as the checker is to lay it out: a kj_solve needs a reference's weights as inputs.
ProblemSpec for_submissions(ProblemSpec problem, const Request& request);

/// The words of --flags.
std::vector<std::string> compiler_flags(const RunOptions& options);

/// NAME=value for each --env. Throws UsageError.
std::vector<std::string> passed_variables(const RunOptions& options);

uint64_t unpredictable_seed();

}  // namespace kjudge
