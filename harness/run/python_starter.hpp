// Python entries to start from, made of a problem's own PyTorch code.
#pragma once

#include <string>
#include <string_view>

#include "problem/task.hpp"

namespace kjudge {

/// The source with each use of one name changed, but in its strings and comments.
std::string renamed(const std::string& source, std::string_view from, std::string_view to);

/// A reference's source as an entry. It borrows the constants, so that --set reaches them.
std::string entry_from_reference(const std::string& reference);

/// A ModelNew with the task's parameters and inputs, which computes nothing yet.
std::string python_skeleton(const Task& task, const Signature& signature);

/// The entry with its answer passed through a Triton kernel, which shows how to launch one.
std::string with_triton_kernel(const std::string& entry);

}  // namespace kjudge
