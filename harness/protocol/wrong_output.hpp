// What a comparison found in the first output of a call that has a wrong element.
#pragma once

#include <string>

#include "device/comparison.hpp"
#include "problem/tensor.hpp"

namespace kjudge {

struct WrongOutput {
  std::string output;
  Shape shape;
  int64_t element_bytes = 0;
  Tally tally;
  std::string note;  ///< what else the comparison knows of the cause

  // Of its first wrong element.
  double got = 0;
  double expected = 0;
  double bound = 0;
  std::string got_text;  ///< for values that a double cannot carry: large integers, complex numbers
  std::string expected_text;
  bool first_unwritten = false;  ///< it still held the poison, whose value would mean nothing
};

}  // namespace kjudge
