// A short digest of source code, from which the likeness of two programs can be estimated.
// Comments, layout and the names of variables do not enter it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

namespace kjudge {

/// The hash of every run of a few tokens.
using Shingles = std::unordered_set<uint64_t>;

/// In Python, a string of several lines counts as the C++ that it most often is.
void add_shingles(std::string_view source, bool python, Shingles& shingles);

/// A sketch is kSketchValues minimum hashes (MinHash), each of kSketchDigits hexadecimal digits.
inline constexpr size_t kSketchValues = 64;
inline constexpr size_t kSketchDigits = 4;

/// Of what `own` has beyond `given`, the code that everyone starts from. "" if that is next to
/// nothing.
std::string sketch_of(const Shingles& own, const Shingles& given);

/// From this similarity on, one program counts as a copy of the other.
inline constexpr double kCopySimilarity = 0.75;

/// About the share of two programs' shingles that both have. 0 unless both texts are sketches.
double similarity(std::string_view a, std::string_view b);

}  // namespace kjudge
