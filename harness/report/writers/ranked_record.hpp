// A record in the formats that rank its results.
#pragma once

#include <string>

#include "report/ranking.hpp"
#include "report/writers/formats.hpp"

namespace kjudge {

/// A format that ranks nothing is the same for either order.
std::string render(const Record& record, Style style, RankBy by);

}  // namespace kjudge
