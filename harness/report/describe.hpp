// A record's results and its run in words, as every report shows them.
#pragma once

#include "record/record.hpp"
#include "report/number_text.hpp"
#include "report/writers/table.hpp"

namespace kjudge {

/// The verdict's name in its colour, or "accepted (weak)".
Cell verdict_cell(Verdict verdict, bool weak = false);
Cell verdict_cell(const Result& result);

/// Why a weak result has no speedup, with the reason that its message gives.
std::string weak_note(const Result& result);

/// The geometric mean of the cases' shares of the memory floor, or 0 if the result has no speedup.
double overall_share(const Result& result);
/// The same of the floors that bind.
double overall_binding_share(const Result& result);
/// The speedup of a Result, a RankedResult or a Standing as text, or "" if it has none.
std::string overall_speedup(const auto& one) {
  return one.speedup && one.speedup_ci ? speedup_figure(*one.speedup, *one.speedup_ci) : "";
}
/// The wall speedup of a Result or a Timing as text, or "" if it has none.
std::string wall_speedup_figure(const auto& one) {
  if (!one.wall_speedup || !one.wall_speedup_ci) return "";
  return speedup_figure(*one.wall_speedup, *one.wall_speedup_ci);
}

/// The share of the floor that binds, which is the memory's unless the arithmetic takes longer.
inline double binding_share(const Timing& timing) {
  return timing.share_of_roofline.value_or(timing.share_of_floor);
}

/// What the platform's own rule says of the result, or "" if it comes from no platform.
std::string platform_note(const Result& result);

/// For each case whose id does not spell out its settings, a line that does.
std::vector<std::string> settings_notes(const Result& result);

/// The geometric mean of the cases' binding shares as a percentage, or "".
std::string overall_share_figure(const Result& result);

/// The last `width` columns of a submission's name. A sweep's results differ only in the macros
/// that end their names, so those stay whole.
std::string short_submission_name(const std::string& name, bool is_swept, size_t width);

/// Cases that have one verdict for one reason.
struct CaseGroup {
  const CaseResult* first;
  std::string ids;
};

/// The cases that were not accepted, gravest first. Those with the same message stand together.
std::vector<CaseGroup> unaccepted_cases(const Result& result);

/// "softmax2d: optimized, suite full", and whatever made the suite easier or harder.
std::string result_title(const Result& result);

/// "NVIDIA H100 80GB HBM3 (cuda, cuda_events_cold_l2)". Times are comparable only between
/// records for which this text is equal.
std::string describe_device(const Record& record);

/// "1980 MHz, memory 2619 MHz, up to 41 °C".
std::string describe_conditions(const Conditions& conditions);

/// What may have disturbed the run, each with its remedy.
std::vector<std::string> run_warnings(const Record& record);

}  // namespace kjudge
