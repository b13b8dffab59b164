// Names the file that was too large for the memory at hand.
#pragma once

#include <new>
#include <string>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

/// Returns work(). If memory runs out, throws a MachineError that opens with `file_name`.
auto name_file_if_out_of_memory(const std::string& file_name, const auto& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw MachineError(printable(file_name) +
                       ": there is not enough memory for this file; raise `ulimit -v`, or use a "
                       "machine with more");
  }
}

}  // namespace kjudge
