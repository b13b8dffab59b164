// A wrong answer, put into words.
#pragma once

#include "device/comparison.hpp"
#include "problem/tensor.hpp"
#include "record/record.hpp"

namespace kjudge {

/// The coordinates of a flat index.
Shape coordinates(int64_t index, const Shape& shape);

/// What the wrong elements of a whole output have in common, or "" if nothing stands out.
std::string find_pattern(const Tally& tally, const Shape& shape);

/// `unwritten` says that the element still held the poison, whose value would mean nothing.
std::string describe_mismatch(const Mismatch& mismatch, bool unwritten);

}  // namespace kjudge
