// KernelBench's names for its files.
#pragma once

#include <cstdint>
#include <optional>

#include "support/files.hpp"

namespace kjudge {

/// The numbers in level_L_problem_P_sample_N_kernel.py.
struct SampleNumber {
  uint64_t level = 0;
  uint64_t problem = 0;
  std::optional<uint64_t> sample;  ///< absent if N is a word, which KernelBench never reads
};

/// Nothing unless the file has such a name, in any letter case.
std::optional<SampleNumber> sample_number(const fs::path& file);

}  // namespace kjudge
