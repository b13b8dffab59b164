#include "report/leaderboard/copies.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "code/sketch.hpp"

namespace kjudge {
namespace {

/// Only sketches that agree on a whole band are compared. At kCopySimilarity, two do so in
/// one of the 16 bands 99.8% of the time.
constexpr size_t kBandDigits = 4 * kSketchDigits;
/// A band that many entries share is common practice. The limit keeps the search linear.
constexpr size_t kMostPerBand = 16;

}  // namespace

void flag_copies(ResultList results) {
  std::erase_if(results, [](const RankedResult* one) {
    return one->code_sketch.size() != kSketchValues * kSketchDigits;
  });
  std::ranges::sort(results, came_earlier);
  std::map<std::pair<size_t, std::string_view>, ResultList> bands;
  for (RankedResult* result : results) {
    const std::string_view sketch = result->code_sketch;
    RankedResult* nearest = nullptr;
    double most = 0;
    for (size_t at = 0; at < sketch.size(); at += kBandDigits) {
      ResultList& band = bands[{at, sketch.substr(at, kBandDigits)}];
      for (RankedResult* earlier : band) {
        // An author's own earlier entry explains the code, unless that is a copy itself.
        if (earlier->author == result->author && earlier->copy_of) continue;
        const double share = similarity(sketch, earlier->code_sketch);
        if (share > most || (share == most && nearest != nullptr && came_earlier(earlier, nearest)))
          std::tie(nearest, most) = std::pair(earlier, share);
      }
      if (band.size() < kMostPerBand) band.push_back(result);
    }
    if (most < kCopySimilarity || nearest->author == result->author) continue;
    result->copy_of = {nearest->author, nearest->submission, most};
    if (nearest->submitted_at == result->submitted_at && !nearest->copy_of)
      nearest->copy_of = {result->author, result->submission, most};
  }
}

}  // namespace kjudge
