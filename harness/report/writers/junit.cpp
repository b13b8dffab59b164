#include "report/writers/junit.hpp"

#include <fmt/core.h>

#include <array>
#include <pugixml.hpp>
#include <sstream>

#include "support/text.hpp"

namespace kjudge {
namespace {

/// Sets an attribute. pugixml escapes markup, and printable() spells out what XML cannot hold.
void set_text(pugi::xml_node element, const char* name, std::string_view text) {
  element.append_attribute(name) = printable(text).c_str();
}

void set_time(pugi::xml_node element, double seconds) {
  set_text(element, "time", fmt::format("{:.9f}", seconds));
}

struct Totals {
  std::array<size_t, 4> by_state{};
  double seconds = 0;

  void add(const JunitCase& one) {
    ++by_state.at(static_cast<size_t>(one.state));
    seconds += one.seconds;
  }

  void write_to(pugi::xml_node element) const {
    const auto [passed, failures, errors, skipped] = by_state;
    element.append_attribute("tests") = passed + failures + errors + skipped;
    element.append_attribute("failures") = failures;
    element.append_attribute("errors") = errors;
    element.append_attribute("skipped") = skipped;
    set_time(element, seconds);
  }
};

void add_case(pugi::xml_node suite, const std::string& suite_name, const JunitCase& one) {
  constexpr std::array kTags{"system-out", "failure", "error", "skipped"};
  pugi::xml_node element = suite.append_child("testcase");
  set_text(element, "classname", suite_name);
  set_text(element, "name", one.name);
  set_time(element, one.seconds);
  const bool passed = one.state == JunitCase::State::kPassed;
  if (passed && one.details.empty()) return;
  std::vector<std::string> lines = split(one.details, '\n');
  const pugi::xml_node outcome = element.append_child(kTags.at(static_cast<size_t>(one.state)));
  if (!passed) set_text(outcome, "message", lines.empty() ? one.type : lines[0]);
  if (!passed && one.state != JunitCase::State::kSkipped) set_text(outcome, "type", one.type);
  for (std::string& line : lines) line = printable(line);
  outcome.text() = join(lines, "\n").c_str();
}

}  // namespace

std::string format_junit(const std::vector<JunitSuite>& suites) {
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set_text(declaration, "version", "1.0");
  set_text(declaration, "encoding", "UTF-8");
  pugi::xml_node root = document.append_child("testsuites");
  set_text(root, "name", "kjudge");
  Totals of_all;
  for (const JunitSuite& suite : suites) {
    const pugi::xml_node element = root.append_child("testsuite");
    set_text(element, "name", suite.name);
    Totals of_suite;
    for (const JunitCase& one : suite.cases) {
      of_suite.add(one);
      of_all.add(one);
      add_case(element, suite.name, one);
    }
    of_suite.write_to(element);
  }
  of_all.write_to(root);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace kjudge
