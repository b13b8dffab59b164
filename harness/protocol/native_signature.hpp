// A PyTorch reference's tensors in the terms of kjudge.h.
#pragma once

#include <string_view>

#include "protocol/case_layout.hpp"

namespace kjudge {

struct NativeType {
  std::string_view name;  ///< PyTorch's
  kj_dtype dtype;
  std::string_view constant;
  std::string_view element;  ///< a C++ type that holds one element, or a part of one
};

/// Throws Failure, an `unsupported`, if kjudge.h lacks the tensor's dtype.
const NativeType& native_type(const TensorLayout& tensor);

/// Throws Failure, an `unsupported`, if no kj_call can express the case.
Signature native_signature(const CaseLayout& layout);

}  // namespace kjudge
