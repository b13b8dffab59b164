#include "record/case_identity.hpp"

#include <fmt/core.h>

#include "support/shape_text.hpp"

namespace kjudge {

std::string describe_shape(const CaseResult& one) {
  std::string text = format_shape(one.shape);
  for (const TensorRecord& input : one.inputs) {
    const bool own_dtype = !input.dtype.empty() && input.dtype != one.dtype;
    // The case's own shape and dtype are those of its first input.
    if (&input == one.inputs.data() && input.shape == one.shape && !own_dtype) continue;
    text += "," + format_shape(input.shape) + (own_dtype ? ":" + input.dtype : "");
  }
  for (const auto& [name, value] : one.params) text += fmt::format("-{}={}", name, value);
  if (one.settings) {
    for (const auto& [name, value] : *one.settings) text += fmt::format("-{}={}", name, value);
  }
  if (!one.dtype.empty() && one.dtype != "float32") text += "-" + one.dtype;
  return text;
}

namespace {

std::string identity_but_for_axes(const CaseResult& one) {
  std::string text = describe_shape(one);
  text += one.edge_check ? " check " : " timed ";
  if (one.distribution != "normal") text += one.distribution;
  return text;
}

}  // namespace

std::string case_identity(const CaseResult& one) {
  return identity_but_for_axes(one) + (one.axes ? " " + format_shape(*one.axes) : "");
}

bool is_same_case(const CaseResult& a, const CaseResult& b) {
  if (a.shape != b.shape || (a.axes && b.axes && a.axes != b.axes)) return false;
  if (a.inputs.empty() == b.inputs.empty())
    return identity_but_for_axes(a) == identity_but_for_axes(b);
  const auto without_inputs = [](const CaseResult& one) {
    return case_identity({.edge_check = one.edge_check,
                          .params = one.params,
                          .dtype = one.dtype,
                          .distribution = one.distribution,
                          .settings = one.settings});
  };
  return without_inputs(a) == without_inputs(b);
}

}  // namespace kjudge
