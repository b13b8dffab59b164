// What ends a case early.
#pragma once

#include <stdexcept>

#include "record/record.hpp"

namespace kjudge {

struct Failure : std::runtime_error {
  Failure(Verdict kind, const std::string& message, std::optional<Mismatch> found = {})
      : std::runtime_error(message), verdict(kind), mismatch(std::move(found)) {}

  Verdict verdict;
  std::optional<Mismatch> mismatch;
};

}  // namespace kjudge
