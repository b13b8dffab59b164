// JUnit's XML, as CI servers read it.
#pragma once

#include <string>
#include <vector>

namespace kjudge {

struct JunitCase {
  enum class State { kPassed, kFailure, kError, kSkipped };

  std::string name;
  State state = State::kPassed;
  std::string type;
  std::string details;  ///< its first line is the message
  double seconds = 0;
};

struct JunitSuite {
  std::string name;
  std::vector<JunitCase> cases;
};

std::string format_junit(const std::vector<JunitSuite>& suites);

}  // namespace kjudge
