#include "record/case_identity.hpp"

#include <fmt/core.h>

#include "support/shape_text.hpp"

namespace kjudge {

std::string describe_shape(const CaseResult& one) {
  std::string text = format_shape(one.shape);
  for (const auto& [name, value] : one.params) text += fmt::format("-{}={}", name, value);
  if (!one.dtype.empty() && one.dtype != "float32") text += "-" + one.dtype;
  return text;
}

std::string case_identity(const CaseResult& one) {
  std::string text = describe_shape(one);
  text += one.edge_check ? " check " : " timed ";
  if (one.distribution != "normal") text += one.distribution;
  return text;
}

}  // namespace kjudge
