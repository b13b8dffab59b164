// Input values, as a pure function of a seed and a position. One definition serves both devices.
#pragma once

#include <array>
#include <cfloat>
#include <cmath>
#include <string_view>

#include <kjudge_values.h>

namespace kjudge {

/// docs/new-tasks.md describes each.
enum class Distribution : int32_t {
  kNormal,
  kUniform,
  kTiny,
  kWide,
  kLarge,
  kShifted,
  kSkewed,
  kHeavyTailed,
  kRepeated,
  kTwoValued,
  kConstant,
  kMostlyZero,
  kSorted,
  kPeriodic,
  kSpiked,
  kOneHot,
  kEqual,
  kMasked,
  kNan,
  kNonFinite,
  kBits,
};

inline constexpr std::array<std::string_view, 21> kDistributionNames{
    "normal",       "uniform",  "tiny",       "wide",     "large",       "shifted",    "skewed",
    "heavy_tailed", "repeated", "two_valued", "constant", "mostly_zero", "sorted",     "periodic",
    "spiked",       "one_hot",  "equal",      "masked",   "nan",         "non_finite", "bits"};

inline std::string_view distribution_name(Distribution distribution) {
  return kDistributionNames.at(static_cast<size_t>(distribution));
}

/// A line is a set of elements that a task reduces together: a softmax column, a distance row.
struct Lines {
  int64_t length = 1;
  int64_t stride = 1;
};

/// The values of an integer input.
struct IntegerRange {
  static constexpr int32_t kMostExtraValues = 4;

  int64_t low = 0;
  int64_t end = 1;  ///< excluded
  int32_t also_count = 0;
  int64_t also[kMostExtraValues] = {};  ///< mixed in now and then, such as a target to ignore
};

/// Everything that decides one input tensor's values.
struct InputRecipe {
  Distribution distribution = Distribution::kNormal;
  uint64_t seed = 0;  ///< shared by the inputs of one call
  int32_t input = 0;
  int64_t elements = 0;
  Lines lines;
  kj_dtype dtype = KJ_FLOAT32;
  IntegerRange range;  ///< for int32 and int64, in place of the distribution
};

namespace draw {

/// In [0, 1).
KJ_PORTABLE inline float uniform(uint64_t word) {
  return static_cast<float>(static_cast<uint32_t>(word >> 40)) * 0x1p-24F;
}

/// Box-Muller, from the word's two halves.
KJ_PORTABLE inline float normal(uint64_t word) {
  const float radius = (static_cast<float>(static_cast<uint32_t>(word)) + 0.5F) * 0x1p-32F;
  return sqrtf(-2 * logf(radius)) * cosf(6.2831853F * (uniform(word) - 0.5F));
}

/// Where an element lies in its line, and random choices common to that line.
struct InLine {
  int64_t line;
  int64_t position;
  int64_t marked;  ///< one position: the first, the last (twice as often) or any
  uint64_t word;   ///< the same in every input of a call

  KJ_PORTABLE InLine(const InputRecipe& recipe, int64_t index) {
    const auto [length, stride] = recipe.lines;
    line = index / (length * stride) * stride + index % stride;
    position = index / stride % length;
    word = mix(mix(recipe.seed, ~0ULL), static_cast<uint64_t>(line));
    const uint64_t choice = mix(word, static_cast<uint64_t>(recipe.input));
    marked = choice % 5 == 0 ? 0 : length - 1;
    if (choice % 5 >= 3)
      marked = static_cast<int64_t>((choice >> 8) % static_cast<uint64_t>(length));
  }
};

/// Lines as attention masks leave them. Each keeps at least one finite element.
KJ_PORTABLE inline float masked(const InLine& at, uint64_t word, kj_dtype dtype) {
  const uint64_t kind = at.word % 5;
  if (kind == 0) return static_cast<float>(-dtype_max(dtype));
  const bool hidden =
      (kind == 1 && (word >> 32 & 1) != 0) || kind == 2 || (kind == 3 && at.position < at.marked);
  return hidden && at.position != at.marked ? -INFINITY : normal(word);
}

KJ_PORTABLE inline float non_finite(const InLine& at, uint64_t word) {
  const uint64_t kind = at.word % 6;
  if (kind == 0) return -INFINITY;
  if (kind == 1 && at.position == at.marked) return INFINITY;
  if (kind == 2 && at.position == at.marked) return NAN;
  return normal(word);
}

/// The distributions that treat each line in its own way.
KJ_PORTABLE inline float by_line(const InputRecipe& recipe, int64_t index, uint64_t word) {
  const InLine at(recipe, index);
  const float sign = (at.word >> 20 & 1) != 0 ? -1.0F : 1.0F;
  switch (recipe.distribution) {
    case Distribution::kShifted:
      return normal(word) + sign * (200 + 800 * uniform(at.word));
    case Distribution::kSpiked:
      return at.position == at.marked ? sign * (48 + 32 * uniform(word)) : normal(word);
    case Distribution::kOneHot:
      return at.position == at.marked ? sign * (1 + uniform(word)) : 0;
    case Distribution::kMasked:
      return masked(at, word, recipe.dtype);
    case Distribution::kNonFinite:
      return non_finite(at, word);
    default: {  // kNan: of either sign, since the two sort to opposite ends
      const bool here =
          at.line % 3 == 0 && at.position == at.marked && (recipe.input == 0) == (at.line % 2 == 0);
      return here ? copysignf(NAN, sign) : normal(word);
    }
  }
}

/// Not yet rounded to the dtype.
KJ_PORTABLE inline float value(const InputRecipe& recipe, int64_t index) {
  const bool shared = recipe.distribution == Distribution::kEqual;
  const uint64_t tensor = mix(recipe.seed, static_cast<uint64_t>(shared ? 0 : recipe.input));
  const uint64_t word = mix(tensor, static_cast<uint64_t>(index));
  const bool narrow_range = recipe.dtype == KJ_FLOAT16;
  switch (recipe.distribution) {
    case Distribution::kNormal:
    case Distribution::kEqual:
      return normal(word);
    case Distribution::kUniform:
      return uniform(word);
    case Distribution::kTiny:
      return normal(word) * (narrow_range ? 1e-3F : 1e-6F);
    case Distribution::kWide:
      return normal(word) * 40;
    case Distribution::kLarge:
      return normal(word) * (narrow_range ? 2e3F : 1e6F);
    case Distribution::kSkewed:
      return expf(normal(word)) - 0.5F;
    case Distribution::kHeavyTailed:  // Cauchy, cut off near 3,000
      return tanf(3.141F * (uniform(word) - 0.5F));
    case Distribution::kRepeated:
      return normal(mix(tensor, word % 7));
    case Distribution::kTwoValued:
      return normal(mix(tensor, word % 2));
    case Distribution::kConstant:
      return normal(tensor);
    case Distribution::kMostlyZero:
      return word % 8 == 0 ? normal(mix(word, 0)) : copysignf(0, normal(word));
    case Distribution::kSorted: {
      const auto along =
          static_cast<float>(static_cast<double>(index) / static_cast<double>(recipe.elements));
      return (along - uniform(tensor)) * ((tensor & 1) != 0 ? -8.0F : 8.0F);
    }
    case Distribution::kPeriodic:
      return normal(mix(tensor, static_cast<uint64_t>(index % 64)));
    case Distribution::kBits:  // -0 would otherwise all but never come up
      return word % 16 == 0 ? -0.0F : reinterpret_bits<float>(static_cast<uint32_t>(word >> 32));
    default:
      return by_line(recipe, index, word);
  }
}

/// Uniform over the range, but now and then one of its two ends, where off-by-one faults show, or
/// one of its extra values. Each of those three is an eighth of a small tensor. A large tensor has
/// only about 16 of each, so that they do not change the work of a timed case.
KJ_PORTABLE inline int64_t integer(const InputRecipe& recipe, int64_t index) {
  const IntegerRange& range = recipe.range;
  const uint64_t word =
      mix(mix(recipe.seed, static_cast<uint64_t>(recipe.input)), static_cast<uint64_t>(index));
  const auto one_in = static_cast<uint64_t>(recipe.elements < 128 ? 8 : recipe.elements / 16);
  const uint64_t kind = mix(word, 0) % one_in;
  if (kind == 0) return range.low;
  if (kind == 1) return range.end - 1;
  if (kind == 2 && range.also_count > 0) {
    // Constant indices: a variable one makes each GPU thread copy the recipe to local memory.
    static_assert(IntegerRange::kMostExtraValues == 4);
    const uint64_t which = word % static_cast<uint64_t>(range.also_count);
    if (which < 2) return which == 0 ? range.also[0] : range.also[1];
    return which == 2 ? range.also[2] : range.also[3];
  }
  const auto low = static_cast<uint64_t>(range.low);  // unsigned: the range's width may pass 2^63
  return static_cast<int64_t>(low + word % (static_cast<uint64_t>(range.end) - low));
}

}  // namespace draw
}  // namespace kjudge
