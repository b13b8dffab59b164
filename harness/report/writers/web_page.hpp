// A report as one HTML file that loads nothing.
#pragma once

#include <string>
#include <string_view>

namespace kjudge {

/// report/leaderboard/page/page.html, with each {{FILE}} replaced by that file and {{data}} by the
/// JSON of a leaderboard or a comparison. The scripts set every piece of the JSON as text.
std::string web_page(std::string_view json);

}  // namespace kjudge
