// Reads what compilers print and write.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record/record.hpp"

namespace kjudge {

/// Each kernel's registers and memory, as `ptxas -v` printed them. If several architectures were
/// built, only the kernels that run on this one.
std::vector<KernelResources> kernel_resources(std::string_view printed,
                                              std::string_view architecture);

/// The first messages, without ptxas's statistics. They start at the first error, if warnings
/// before it would crowd it out.
std::string first_messages(std::string_view printed);

/// The prerequisites of the first rule in a Makefile, as -MD writes it.
std::vector<std::string> prerequisites(std::string_view makefile);

}  // namespace kjudge
