// What the tests share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "problem/problem_spec.hpp"
#include "record/record.hpp"
#include "support/files.hpp"

namespace kjudge::testing {

using Words = std::vector<std::string>;

fs::path source_path(const std::string& relative);
fs::path kjudge_path();

::testing::AssertionResult has(std::string_view text, std::string_view part);

/// The message of the UsageError that `action` throws, or "no error".
std::string usage_error(const std::function<void()>& action);

/// Why the device cannot be used, or "".
std::string unavailable(const std::string& device);

/// Why PyTorch cannot be used on the device, or "". It is the one that python3 on PATH has.
std::string pytorch_unavailable(const std::string& device);

/// Why bubblewrap cannot be used, or "".
std::string sandbox_unavailable();

/// A test submission opens with comments, such as "verdict: accepted", on how it is judged.
std::string directive(const std::string& relative, const std::string& name);

/// Each result's verdict, by name.
Words verdicts(const Record& record);

struct Ran {
  int status = -1;  ///< or 128 plus the signal that ended it
  std::string out;
  std::string err;
};

/// A test with a folder of its own, in which commands run.
class InFolder : public ::testing::Test {
 protected:
  fs::path path(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, std::string_view content) const;
  std::string read(const std::string& name) const;

  /// The script finds the program as $KJUDGE. Its build cache is in the test's folder.
  Ran shell(const std::string& script) const;
  Ran kjudge(const std::string& arguments) const { return shell("\"$KJUDGE\" " + arguments); }

  /// Adds --json, and reads the record.
  Record judged(const std::string& arguments, Ran* ran = nullptr) const;

  /// A source from tests/submissions as the device needs it, quoted for the shell. For cuda, a .cpp
  /// file gets a .cu file that includes it.
  static std::string submission_for(const std::string& device, const std::string& relative);
  /// Options that let separate tests, and later runs of them, share their builds.
  Record judged_with_shared_cache(const std::string& arguments, Ran* ran = nullptr) const;

 private:
  ScratchFolder folder_;
};

/// Runs on the device that its parameter opens with, or reports itself skipped.
template <class Parameter>
class OnDevice : public InFolder,
                 public ::testing::WithParamInterface<std::tuple<std::string, Parameter>> {
 protected:
  const std::string& device() const { return std::get<0>(this->GetParam()); }
  const Parameter& subject() const { return std::get<1>(this->GetParam()); }
  void SetUp() override {
    if (const std::string why = unavailable(device()); !why.empty()) GTEST_SKIP() << why;
  }
};

class OnEachDevice : public InFolder, public ::testing::WithParamInterface<std::string> {
 protected:
  static const std::string& device() { return GetParam(); }
  void SetUp() override {
    if (const std::string why = unavailable(device()); !why.empty()) GTEST_SKIP() << why;
  }
};

inline auto both_devices() { return ::testing::Values(std::string("cpu"), std::string("cuda")); }

// The built-in tasks.
Words task_names();
ProblemPtr find_problem(std::string_view name);
const Task& find_task(std::string_view name);

/// Test names such as cuda_softmax2d.
struct ByName {
  static std::string clean(std::string name);
  std::string operator()(const ::testing::TestParamInfo<std::string>& info) const {
    return clean(info.param);
  }
  std::string operator()(
      const ::testing::TestParamInfo<std::tuple<std::string, std::string>>& info) const {
    return clean(std::get<0>(info.param) + "_" + std::get<1>(info.param));
  }
};

/// From KJUDGE_TEST_SEED, so that the suite can be repeated on other inputs.
uint64_t test_seed();

}  // namespace kjudge::testing
