// A problem's own modules, ready to load: prebuilt, or compiled when a run first needs them.
#pragma once

#include <future>
#include <map>
#include <mutex>
#include <string>

#include "problem/problem_spec.hpp"
#include "submission/submission.hpp"

namespace kjudge {

struct BuiltModule {
  Built built;
  /// The fingerprints of the files that the build reached from the source's folder, by their paths
  /// from there.
  std::map<std::string, std::string> own_files;
};

/// Any number of threads may use it at once. The sources are the organiser's, so no sandbox
/// confines their builds. Its methods throw UsageError if a module is missing or does not compile.
class ProblemModules {
 public:
  /// The problem with the libraries of its reference and its baseline filled in, if it has those.
  ProblemSpec with_libraries(ProblemSpec problem, const Environment& machine);

  Built get(const ProblemSpec& problem, const std::string& role, const Environment& machine);

  /// Drops the builds that failed, or whose files have changed. A batch never asks for this, and so
  /// judges every entry by one version of its task.
  void forget_outdated();

 private:
  std::shared_future<BuiltModule> start(const ProblemSpec& problem, const std::string& role,
                                        const Environment& machine);

  ScratchFolder scratch_;
  std::mutex mutex_;
  std::map<std::string, std::shared_future<BuiltModule>> builds_;  ///< by their paths
  size_t started_ = 0;
};

}  // namespace kjudge
