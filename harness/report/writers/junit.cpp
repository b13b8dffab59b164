#include "report/writers/junit.hpp"

#include <fmt/core.h>

#include <array>

#include "support/text.hpp"

namespace kjudge {
namespace {

std::string escaped(std::string_view line) {
  std::string text;
  for (const char letter : printable(line)) {
    const bool special = std::string_view("<>&\"").find(letter) != std::string_view::npos;
    text += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return text;
}

struct Totals {
  std::array<size_t, 4> by_state{};

  void add(const JunitCase& one) { ++by_state.at(static_cast<size_t>(one.state)); }
  std::string attributes() const {
    const auto [passed, failures, errors, skipped] = by_state;
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")",
                       passed + failures + errors + skipped, failures, errors, skipped);
  }
};

std::string case_element(const JunitSuite& suite, const JunitCase& one) {
  constexpr std::array kTags{"system-out", "failure", "error", "skipped"};
  const std::string opening = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.9f}")",
                                          escaped(suite.name), escaped(one.name), one.seconds);
  const bool passed = one.state == JunitCase::State::kPassed;
  if (passed && one.details.empty()) return opening + "/>\n";
  std::vector<std::string> lines = split(one.details, '\n');
  for (std::string& line : lines) line = escaped(line);
  std::string attributes;
  if (!passed) attributes = fmt::format(R"( message="{}")", lines.empty() ? one.type : lines[0]);
  if (!passed && one.state != JunitCase::State::kSkipped)
    attributes += fmt::format(R"( type="{}")", one.type);
  return fmt::format("{0}>\n      <{1}{2}>{3}</{1}>\n    </testcase>\n", opening,
                     kTags.at(static_cast<size_t>(one.state)), attributes, join(lines, "\n"));
}

}  // namespace

std::string format_junit(const std::vector<JunitSuite>& suites) {
  Totals total;
  std::string body;
  for (const JunitSuite& suite : suites) {
    Totals counts;
    std::string cases;
    for (const JunitCase& one : suite.cases) {
      counts.add(one);
      total.add(one);
      cases += case_element(suite, one);
    }
    body += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", escaped(suite.name),
                        counts.attributes(), cases);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kjudge\" "
      "{}>\n{}</testsuites>\n",
      total.attributes(), body);
}

}  // namespace kjudge
