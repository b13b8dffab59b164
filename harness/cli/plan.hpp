// What run, check, bench and profile all need first: the options checked and resolved.
#pragma once

#include "cli/selection.hpp"
#include "judge/worker.hpp"
#include "submission/submission.hpp"

namespace kjudge {

struct Plan {
  /// Throws UsageError for anything wrong in the options or configs. Nothing has run by then.
  explicit Plan(Options given);

  /// Once the device is settled, since it decides the default suite.
  std::vector<Selection> selections() const;
  CaseJob job(const Selection& selection, const Case& spec, bool timed) const;

  /// The command that runs one job alone.
  std::string replay(const Selection& selection, const Submission& submission, const CaseJob& job,
                     bool sanitized) const;

  Options options;
  std::vector<Submission> submissions;
  std::vector<std::string> flags;
  std::vector<Config> configs;
  WorkerSetup setup;
  uint64_t seed = 0;
};

uint64_t unpredictable_seed();

}  // namespace kjudge
