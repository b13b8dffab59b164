#include "protocol/native_signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "protocol/failure.hpp"

namespace kjudge {
namespace {

constexpr auto kNativeTypes = std::to_array<NativeType>({
    {"float32", KJ_FLOAT32, "KJ_FLOAT32", "float"},
    {"float16", KJ_FLOAT16, "KJ_FLOAT16", "kj::float16"},
    {"bfloat16", KJ_BFLOAT16, "KJ_BFLOAT16", "kj::bfloat16"},
    {"int32", KJ_INT32, "KJ_INT32", "int32_t"},
    {"int64", KJ_INT64, "KJ_INT64", "int64_t"},
    {"float64", KJ_FLOAT64, "KJ_FLOAT64", "double"},
    {"uint8", KJ_UINT8, "KJ_UINT8", "uint8_t"},
    {"int8", KJ_INT8, "KJ_INT8", "int8_t"},
    {"bool", KJ_BOOL, "KJ_BOOL", "bool"},
    {"int16", KJ_INT16, "KJ_INT16", "int16_t"},
    {"float8_e4m3fn", KJ_FLOAT8_E4M3FN, "KJ_FLOAT8_E4M3FN", "uint8_t"},
    {"float8_e5m2", KJ_FLOAT8_E5M2, "KJ_FLOAT8_E5M2", "uint8_t"},
    {"complex64", KJ_COMPLEX64, "KJ_COMPLEX64", "float"},
    {"complex128", KJ_COMPLEX128, "KJ_COMPLEX128", "double"},
});

Failure inexpressible(const std::string& cause) {
  return {Verdict::kUnsupported, "a kj_call cannot express this reference: " + cause};
}

std::vector<TensorSpec> specs_of(const std::vector<TensorLayout>& tensors) {
  std::vector<TensorSpec> specs;
  specs.reserve(tensors.size());
  for (const TensorLayout& tensor : tensors) {
    specs.push_back({tensor.name, tensor.shape, native_type(tensor).dtype,
                     tensor.is_row_major() ? Shape() : tensor.strides});
  }
  return specs;
}

}  // namespace

const NativeType& native_type(const TensorLayout& tensor) {
  const auto* found = std::ranges::find(kNativeTypes, tensor.dtype, &NativeType::name);
  if (found != kNativeTypes.end()) return *found;
  throw inexpressible(fmt::format("{} is {}, for which there is no kj_dtype; submit a .py file",
                                  tensor.name, tensor.dtype));
}

Signature native_signature(const CaseLayout& layout) {
  if (!layout.native.unsupported.empty()) throw inexpressible(layout.native.unsupported);
  return {specs_of(layout.inputs), specs_of(layout.outputs)};
}

}  // namespace kjudge
