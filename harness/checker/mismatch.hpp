// A wrong answer, put into words.
#pragma once

#include <cstdint>
#include <string>

#include "protocol/failure.hpp"
#include "protocol/wrong_output.hpp"

namespace kjudge {

/// The coordinates of a flat index.
Shape coordinates(int64_t index, const Shape& shape);

/// What the wrong elements of a whole output have in common, or "" if nothing stands out.
std::string find_pattern(const Tally& tally, const Shape& shape);

/// `call` counts from 1.
FailureReport wrong_answer(WrongOutput wrong, int64_t call);

}  // namespace kjudge
