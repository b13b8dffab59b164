// The limits of the JSON file that --authors names.
#include <fmt/core.h>

#include "helpers.hpp"

namespace kjudge::testing {
namespace {

using Manifests = InFolder;

TEST_F(Manifests, HaveLimits) {
  write("entries/ada/elu_glu.cpp", "// kj_solve\n");
  const auto refusal = [&](const std::string& manifest) {
    write("authors.json", manifest);
    const Ran ran = kjudge("batch entries --out records --dry-run --authors authors.json");
    EXPECT_EQ(ran.status, 2);
    return ran.err;
  };
  std::string many = "{";
  for (int i = 0; i <= 200'000; ++i) many += fmt::format(R"("{}": "a",)", i);
  EXPECT_TRUE(has(refusal(many + "}"), "200001 paths, more than the limit of 200000"));
  const std::string long_text(4097, 'a');
  EXPECT_TRUE(has(refusal(fmt::format(R"({{"{}": "a"}})", long_text)), "limit of 4096 bytes"));
  EXPECT_TRUE(has(refusal(fmt::format(R"({{"ada": "{}"}})", long_text)), "limit of 4096 bytes"));
}

}  // namespace
}  // namespace kjudge::testing
