#include "record/problem_version.hpp"

#include <filesystem>

#include "support/text.hpp"

namespace kjudge {

std::string pytorch_reference_hash(const Result& result) {
  const std::string extension = std::filesystem::path(result.config).extension();
  return fold_name(extension) == ".py" ? result.config_sha256 : "";
}

std::string_view changed_source(const Result& a, const Result& b) {
  using Hash = std::optional<std::string>;
  const auto differ = [](const Hash& one, const Hash& other) {
    return one && other && one != other;
  };
  const auto of_pytorch = [](const Result& result) {
    const std::string hash = pytorch_reference_hash(result);
    return hash.empty() ? std::nullopt : Hash(hash);
  };
  if (differ(a.reference_sha256, b.reference_sha256) || differ(of_pytorch(a), of_pytorch(b)))
    return "reference";
  return differ(a.baseline_sha256, b.baseline_sha256) ? "baseline" : "";
}

}  // namespace kjudge
