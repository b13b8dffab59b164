// Numbers as every table shows them.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kjudge {

/// Three or four significant digits, and never an exponent. An unknown value is 0, and gives "".
std::string figure(double value);
std::string error_figure(double error);
/// "97%".
std::string percent(double share);
/// "2.21x ±0.2%".
std::string speedup_figure(double speedup, const Interval& interval);

}  // namespace kjudge
