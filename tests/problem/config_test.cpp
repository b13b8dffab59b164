#include "problem/config.hpp"

#include <fmt/format.h>

#include <random>

#include "helpers.hpp"
#include "support/errors.hpp"

namespace kjudge::testing {
namespace {

Config parse(const std::string& text) {
  return parse_config(text, "my.json", KJ_FLOAT32, find_task);
}

std::string refusal(const std::string& text) {
  return usage_error([&] { parse(text); });
}

std::string second_case(const std::string& task, const std::string& body) {
  return fmt::format(R"({{"task": "{}", "cases": [{{"shape": {}}}, {{{}}}]}})", task,
                     find_task(task).min_rank == 4 ? "[4, 4, 4, 4]" : "[4, 4]", body);
}

TEST(Config, TheLeastConfigIsEnough) {
  const Config config = parse(
      R"({"task": "channel_shuffle", "cases": [{"shape": [32, 64, 56, 56], "params": {"groups": 4}}]})");
  ASSERT_EQ(config.cases.size(), 1);
  EXPECT_EQ(config.cases[0].id, "32x64x56x56");
  EXPECT_EQ(config.cases[0].params, Params{4});
  EXPECT_EQ(config.cases[0].suites, (Words{"full", "quick"}));
  EXPECT_TRUE(config.cases[0].timed);
}

TEST(Config, ReadsWhatPeopleType) {
  const Config config = parse(
      "\xEF\xBB\xBF// mine\r\n{\"task\": \"Channel-Shuffle\", /* a \"note\" */\r\n"
      "\"cases\": [{\"name\": \"a//b\", \"shape\": [32.0, 6, 1e1, \"3\"], \"params\": {\"groups\": "
      "2.0},},],}\r\n");
  EXPECT_EQ(config.cases.at(0).params, Params{2});
  EXPECT_EQ(config.cases.at(0).shape, (Shape{32, 6, 10, 3}));
  EXPECT_EQ(config.cases.at(0).id, "a//b");
}

TEST(Config, ReadsUtf16) {
  std::string text = "\xFF\xFE";
  for (const char letter : second_case("elu_glu", R"("shape": [6])")) text += {letter, '\0'};
  EXPECT_EQ(parse(text).cases.at(1).shape, Shape{6});
}

TEST(Config, IdsAreDistinctAndSayWhatDiffers) {
  const Config config = parse(R"({"task": "pairwise_distance", "cases": [{"shape": [2, 3]},
      {"shape": [2, 3]}, {"shape": [2, 3], "params": {"p": Infinity}, "distribution": "tiny"}]})");
  EXPECT_EQ(config.cases.at(1).id, "2x3.2");
  EXPECT_EQ(config.cases.at(2).id, "2x3-p=inf-tiny");
}

TEST(Config, ARefusalNamesTheFileTheCaseAndTheCause) {
  const std::vector<std::array<std::string, 3>> refusals{
      {"elu_glu", R"("shap": [2])", R"(unknown key "shap"; did you mean "shape"?)"},
      {"elu_glu", R"("shape": [2], "shape": [4])", R"("shape" is repeated)"},
      {"elu_glu", R"("shape": [3, 5])", "must be even"},
      {"elu_glu", R"("shape": [-2, 4])", "negative size"},
      {"elu_glu", R"("shape": [2.5, 4])", "whole number"},
      {"elu_glu", R"("shape": [true, 4])", "must be a number"},
      {"elu_glu", R"("shape": [])", "rank 0"},
      {"elu_glu", R"("shape": [4294967296, 4294967296])", "overflows"},
      {"elu_glu", R"("shape": [0, 4294967296, 4294967296])", "overflows"},
      {"elu_glu", R"("shape": [18446744073709551616])", "overflows"},
      {"elu_glu", R"("shape": [2], "params": {"alpha": "nan"})", "alpha is nan"},
      {"elu_glu", R"("shape": [2], "params": {"alpa": 1})", R"(did you mean "alpha"?)"},
      {"elu_glu", R"("shape": [2], "dtype": "int32")", "does not take dtype int32"},
      {"elu_glu", R"("shape": [2], "tolerance": {"rtol": -1})", "not negative"},
      {"softmax2d", R"("shape": [2, 3, 4])", "rank 3, but softmax2d takes rank 4"},
      {"channel_shuffle", R"("shape": [1, 6, 1, 1])", "divisor of C"},
      {"channel_shuffle", R"("shape": [1, 6, 1, 1], "params": {"groups": 0})", "groups is 0"},
      {"channel_shuffle", R"("shape": [1, 6, 1, 1], "params": {"groups": 1.5})", "groups is 1.5"},
      {"pairwise_distance", R"("shape": [1, 6], "params": {"p": 0.5})", "p is 0.5"},
      {"robust_scale_gate", R"("shape": [6], "distribution": "non_finite")",
       "outside the contract"},
  };
  for (const auto& [task, body, cause] : refusals) {
    const std::string message = refusal(second_case(task, body));
    EXPECT_TRUE(has(message, "my.json: case 2: "));
    EXPECT_TRUE(has(message, cause));
  }
}

TEST(Config, RefusesBadWholes) {
  EXPECT_TRUE(has(refusal(R"({"task": "softmax", "cases": []})"), R"(did you mean "softmax2d"?)"));
  EXPECT_TRUE(has(refusal(R"({"task": "elu_glu", "cases": []})"), "no cases"));
  EXPECT_TRUE(has(refusal(R"({"schema_version": 2, "novel": 1})"), "schema_version"));
  EXPECT_TRUE(has(refusal("[1]"), "must be an object"));
  EXPECT_TRUE(has(refusal(" \n"), "empty"));
  EXPECT_TRUE(has(refusal("{\n\"task\" 3}"), "line 2"));
  EXPECT_TRUE(has(refusal(std::string(500000, '[')), "deeper than the limit of 16"));

  std::string many = R"({"task": "elu_glu", "cases": [)";
  for (size_t i = 0; i < kMaxConfigCases; ++i) many += R"({"shape": [2]},)";
  EXPECT_EQ(parse(many + "]}").cases.size(), kMaxConfigCases);
  EXPECT_TRUE(has(refusal(many + R"({"shape": [2]}]})"), "limit of 2000"));
}

TEST(Config, SuitesHaveLimits) {
  const auto names = [](size_t from, size_t count) {
    std::string list;
    for (size_t i = from; i < from + count; ++i) list += fmt::format("\"s{}\",", i);
    return list;
  };
  const auto shared = [&](size_t count) {
    return fmt::format(R"({{"task": "elu_glu", "suites": [{}], "cases": [{{"shape": [2]}}]}})",
                       names(0, count));
  };
  EXPECT_EQ(refusal(shared(kMaxCaseSuites)), "no error");
  EXPECT_TRUE(has(refusal(shared(9000)), "9000 names, more than the limit of 64"));

  std::string apart = R"({"task": "elu_glu", "cases": [)";
  for (size_t i = 0; i < kMaxConfigSuites; ++i)
    apart += fmt::format(R"({{"shape": [2], "suites": [{}]}},)", names(i, 1));
  EXPECT_EQ(refusal(apart + "]}"), "no error");
  EXPECT_TRUE(has(refusal(apart + R"({"shape": [2], "suites": "more"}]})"), "limit of 256"));
}

TEST(Config, DamagedTextIsReadOrRefusedAndNothingElse) {
  const std::string whole = second_case(
      "pairwise_distance",
      R"("name": "x", "shape": [3, 8], "params": {"p": "inf"}, "tolerance": {"atol": 1}, "suites": ["a"])");
  const std::string letters = "{}[],:\"\\/*#-.e0123456789 \n\xFF";
  std::mt19937_64 random(test_seed());
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = whole;
    for (uint64_t edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, random() % 2,
                   letters[random() % letters.size()]);
    }
    const std::string message = refusal(text);
    if (message == "no error") continue;
    ++refused;
    EXPECT_TRUE(message.starts_with("my.json: ")) << message;
  }
  EXPECT_GT(refused, 1000);
}

TEST(Config, EveryTaskHasItsFourSuites) {
  for (const std::string& name : task_names()) {
    const Task& task = find_task(name);
    std::map<std::string, std::vector<Case>> suites;
    for (const Case& spec : own_config(*find_problem(name), std::nullopt).cases) {
      for (const std::string& suite : spec.suites) suites[suite].push_back(spec);
    }
    ASSERT_EQ(suites.size(), 4) << task.name;
    ASSERT_EQ(suites.at("contest").size(), 1);
    if (name != "top_k" && name != "attention") {  // those are timed as language models call them
      EXPECT_EQ(suites.at("contest")[0].params, default_params(task));
    }
    for (const Case& spec : suites.at("huge"))
      EXPECT_GT(element_count(spec.shape), int64_t{1} << 31);
    for (const char* suite : {"full", "quick"}) {
      EXPECT_GT(std::ranges::count(suites.at(suite), false, &Case::timed), 40);
      EXPECT_GT(std::ranges::count(suites.at(suite), true, &Case::timed), 0);
    }
  }
}

}  // namespace
}  // namespace kjudge::testing
