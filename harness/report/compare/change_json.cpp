// A comparison as JSON. The field names are public.
#include "report/compare/conclusion.hpp"
#include "report/writers/formats.hpp"
#include "report/writers/report_json.hpp"

namespace kjudge {

void fields(auto& visit, Change& it) {
  visit("outcome", std::string(outcome_name(it.outcome)));
  visit("ratio", it.ratio);
  visit("ratio_ci", it.ratio_ci);
}

void fields(auto& visit, CaseChange& it) {
  visit("id", it.id);
  fields(visit, it.change);
  visit("old_us", it.old_us);
  visit("new_us", it.new_us);
  visit("old_verdict", it.old_verdict);
  visit("new_verdict", it.new_verdict);
  visit("message", it.message);
}

void fields(auto& visit, TaskChange& it) {
  visit("task", it.task);
  visit("old_submission", it.old_submission);
  visit("new_submission", it.new_submission);
  fields(visit, it.change);
  visit("old_verdict", it.old_verdict);
  visit("new_verdict", it.new_verdict);
  visit("message", it.message);
  visit("weak", it.weak);
  visit("passed_checks", it.passed_checks);
  visit("cases", it.cases);
}

void fields(auto& visit, Changes& it) {
  visit("regressed", it.regressed);
  visit("conclusion", std::string(conclusion_of(it).name));
  fields(visit, it.overall);
  visit("old_device", it.old_device);
  visit("new_device", it.new_device);
  visit("interleaved", it.interleaved);
  visit("threshold", it.threshold);
  visit("drift", it.drift);
  visit("decisions", it.decisions);
  visit("warnings", it.warnings);
  visit("tasks", it.tasks);
}

std::string format_json(const Changes& changes) {
  return indented(report_json("comparison", encode(changes)));
}

}  // namespace kjudge
