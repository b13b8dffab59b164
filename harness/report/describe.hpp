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

/// The geometric mean of the cases' shares of the floor, or 0 if the result has no speedup.
double overall_share(const Result& result);
/// The speedup of a Result, a RankedResult or a Standing as text, or "" if it has none.
std::string overall_speedup(const auto& one) {
  return one.speedup && one.speedup_ci ? speedup_figure(*one.speedup, *one.speedup_ci) : "";
}
/// overall_share as a percentage, or "".
std::string overall_share_figure(const Result& result);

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
