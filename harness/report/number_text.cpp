#include "report/number_text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace kjudge {

std::string figure(double value) {
  if (value == 0) return "";
  if (value >= 1000) return fmt::format("{:.0f}", value);
  if (value >= 100) return fmt::format("{:.1f}", value);
  return fmt::format("{:.{}f}", value, value >= 0.1 ? 2 : 4);
}

std::string error_figure(double error) { return error == 0 ? "0" : fmt::format("{:.1e}", error); }
std::string percent(double share) { return share == 0 ? "" : fmt::format("{:.0f}%", 100 * share); }

std::string speedup_figure(double speedup, const Interval& interval) {
  // Rounded up, so that the interval never looks tighter than it is.
  const double spread = std::ceil(1000 * (interval[1] / speedup - 1)) / 10;
  return fmt::format("{}x ±{:.{}f}%", figure(speedup), spread, spread < 10 ? 1 : 0);
}

}  // namespace kjudge
