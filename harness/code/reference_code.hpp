// What can be told of a PyTorch reference from its text, without running it.
#pragma once

#include <string>
#include <string_view>

namespace kjudge {

/// Equal for two references that differ only in comments, docstrings, layout, and the names that
/// they themselves define.
std::string code_sha256(std::string_view source);

/// The file's name without words such as "torch": softmax2d for softmax2d_torch.py. If that leaves
/// nothing, the operators that Model calls: conv2d_relu.
std::string operator_name(std::string_view file_stem, std::string_view source);

/// Whether it names anything that could set a flag, register an operator or load a library. A
/// false alarm costs only time.
bool may_change_process(std::string_view source);

/// The source with `name = value` after the last line at its top level that assigns the name, so
/// that whatever follows sees the new value. Throws UsageError if there is no such line.
std::string with_constant(std::string_view source, std::string_view name, std::string_view value);

}  // namespace kjudge
