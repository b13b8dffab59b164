#include "checker/mismatch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "support/text.hpp"

namespace kjudge {
namespace {

std::string number(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{:.9g}", value);
}

std::string find_place(const Tally& tally, const Shape& shape) {
  const int64_t elements = element_count(shape);
  if (tally.wrong == elements) return "";
  if (tally.first_wrong == elements - tally.wrong) {
    return fmt::format("only the tail is wrong: the last {}", counted(tally.wrong, "element"));
  }
  if (tally.last_wrong == tally.wrong - 1) {
    return fmt::format(
        "only the first {} wrong",
        tally.wrong == 1 ? "element is" : std::to_string(tally.wrong) + " elements are");
  }
  const int64_t row = shape.empty() ? 1 : shape.back();
  const int64_t tail = row - tally.lowest_column;
  if (tail < row && tally.wrong == tail * (elements / row)) {
    return fmt::format("only the tail of each row is wrong: its last {}", counted(tail, "element"));
  }
  return "";
}

/// Whether the errors are of the size that 16-bit arithmetic makes.
bool could_be_rounding(const Tally& tally, const Shape& shape) {
  constexpr int64_t kTellingElements = 8;  // a lone sum is near the right one after many faults
  constexpr double kMostBounds = 1e4;      // float16's rounding is 8,192 times float32's
  constexpr double kFewBounds = 8;         // within these, the output may be of 16 bits itself
  const double most_relative = tally.max_share_of_bound < kFewBounds ? 0.03 : 0.01;
  return element_count(shape) >= kTellingElements && tally.max_share_of_bound > 1 &&
         tally.max_share_of_bound < kMostBounds && tally.max_relative_error < most_relative;
}

}  // namespace

Shape coordinates(int64_t index, const Shape& shape) {
  Shape place(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    place[axis] = index % shape[axis];
  return place;
}

std::string find_pattern(const Tally& tally, const Shape& shape) {
  std::vector<std::string> findings;
  if (std::string place = find_place(tally, shape); !place.empty()) findings.push_back(place);
  const auto note = [&](int64_t count, std::string_view what) {
    if (count == 0) return;
    const bool all = count == tally.wrong;
    findings.push_back(fmt::format("{} {} {}",
                                   all ? (count == 1 ? "it" : "they") : std::to_string(count),
                                   count == 1 ? "was" : "were", what));
  };
  note(tally.unwritten, "never written");
  note(tally.not_finite, "NaN or infinite where a number is expected");
  note(tally.lost_nan, "not NaN where NaN is expected");
  note(tally.zero, "zero");
  const bool all_numbers = tally.unwritten + tally.not_finite + tally.lost_nan + tally.zero == 0;
  if (all_numbers && could_be_rounding(tally, shape)) {
    findings.push_back(fmt::format(
        "errors reach {:.1f} times the bound, as from lower precision or a small term left out",
        tally.max_share_of_bound));
  }
  return join(findings, "; ");
}

FailureReport wrong_answer(WrongOutput wrong, int64_t call) {
  // About one in a hundred wrong bytes equals the poison by chance.
  if (wrong.element_bytes == 1 && 4 * wrong.tally.unwritten < wrong.tally.wrong) {
    wrong.tally.unwritten = 0;
    wrong.first_unwritten = false;
  }
  const Mismatch mismatch{.output = wrong.output,
                          .call = call,
                          .index = coordinates(wrong.tally.first_wrong, wrong.shape),
                          .got = wrong.got,
                          .expected = wrong.expected,
                          .bound = wrong.bound,
                          .wrong_elements = wrong.tally.wrong,
                          .elements = element_count(wrong.shape),
                          .pattern = find_pattern(wrong.tally, wrong.shape)};
  const std::string got = wrong.got_text.empty() ? number(wrong.got) : wrong.got_text;
  std::string text =
      fmt::format("{}[{}]: got {}, expected {}", mismatch.output, fmt::join(mismatch.index, ", "),
                  wrong.first_unwritten ? "nothing" : got,
                  wrong.expected_text.empty() ? number(wrong.expected) : wrong.expected_text);
  if (mismatch.bound == 0) text += " bit for bit";
  if (mismatch.bound > 0 && std::isfinite(mismatch.expected)) {
    text += fmt::format(" ± {:.2g}", mismatch.bound);
  }
  text += fmt::format(".\n{} of {} {} wrong", mismatch.wrong_elements,
                      counted(mismatch.elements, "element"),
                      mismatch.wrong_elements == 1 ? "is" : "are");
  if (mismatch.call > 1) {
    text += fmt::format(" on call {}, after {} on other inputs", mismatch.call,
                        counted(mismatch.call - 1, "right call"));
  }
  text += mismatch.pattern.empty() ? "." : "; " + mismatch.pattern + ".";
  if (!wrong.note.empty()) text += "\n" + wrong.note;
  return {Verdict::kWrongAnswer, text, mismatch};
}

}  // namespace kjudge
