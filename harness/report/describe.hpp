// A record's numbers and facts in words, as every table shows them.
#pragma once

#include "record/record.hpp"
#include "report/writers/table.hpp"

namespace kjudge {

Cell verdict_cell(Verdict verdict);

/// Three or four significant digits, and never an exponent. An unknown value is 0, and gives "".
std::string figure(double value);
std::string error_figure(double error);
/// "97%".
std::string percent(double share);
/// "2.21x ±0.2%".
std::string speedup_figure(double speedup, const Interval& interval);

/// The geometric mean of the cases' shares of the floor, or 0 if the result has no speedup.
double overall_share(const Result& result);
/// Of a result, an entry or a standing. This and the next are "" if it has no speedup.
std::string overall_speedup(const auto& one) {
  return one.speedup && one.speedup_ci ? speedup_figure(*one.speedup, *one.speedup_ci) : "";
}
std::string overall_share_figure(const Result& result);

/// "softmax2d: optimized, suite full", and whatever made the suite easier or harder.
std::string result_title(const Result& result);

/// The shape, the parameters and an unusual dtype: "2x6x5x5-groups=3-float16".
std::string describe_shape(const CaseResult& one);

/// Equal for two cases if they are the same problem, whatever their ids.
std::string case_identity(const CaseResult& one);

/// "NVIDIA H100 80GB HBM3 (cuda_events_cold_l2)". Results are comparable only if this is equal.
std::string describe_device(const Record& record);

/// "1980 MHz, memory 2619 MHz, up to 41 °C".
std::string describe_conditions(const Conditions& conditions);

/// What may have disturbed the run, each with its remedy.
std::vector<std::string> run_warnings(const Record& record);

}  // namespace kjudge
