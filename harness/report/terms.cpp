#include "report/terms.hpp"

namespace kjudge {

Terms terms_of(const Result& result) {
  return {.baseline = result.baseline == "eager" ? "" : result.baseline.value_or(""),
          .backward = result.backward == true,
          .platform_decides = result.platform && result.platform->decides};
}

std::vector<std::string> describe_terms(const Terms& terms) {
  std::vector<std::string> words;
  if (!terms.baseline.empty()) words.push_back(terms.baseline + " baseline");
  if (terms.backward) words.emplace_back("with backward");
  if (terms.platform_decides) words.emplace_back("platform's tolerance");
  return words;
}

}  // namespace kjudge
