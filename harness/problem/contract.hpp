// A task's contract from the text of a task.json. docs/new-tasks.md gives the format.
#pragma once

#include "problem/task.hpp"

namespace kjudge {

/// It travels to the worker with every request.
inline constexpr size_t kMaxContractBytes = size_t{32} << 10;

/// Throws UsageError, naming the file and the cause.
Task parse_contract(const std::string& text, const std::string& file_name);

}  // namespace kjudge
