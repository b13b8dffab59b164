// What a task.json can say, and what the first five tasks say with it.
#include "problem/contract.hpp"

#include <array>
#include <map>

#include "helpers.hpp"
#include "problem/case.hpp"
#include "problem/draw_element.hpp"
#include "problem/size_rule.hpp"

namespace kjudge::testing {
namespace {

constexpr std::string_view kLoss = R"({
  "name": "loss", "formula": "the loss of the k best", "axes": ["...", "V"],
  "params": [{"name": "k", "default": 2, "min": 0, "whole": true}],
  "requires": ["k <= V", {"condition": "V != 13", "message": "V is {V}, which is unlucky"}],
  "inputs": [{"name": "logits", "shape": ["...", "V"]},
             {"name": "weight", "shape": ["V"], "distribution": "uniform"},
             {"name": "target", "shape": ["..."], "dtype": "int64", "range": [0, "V"], "also": [-100]}],
  "outputs": [{"name": "loss", "shape": ["..."], "dtype": "float32"}],
  "flops": "3*...*V/2", "dtypes": ["bfloat16", "float16"]})";

Task loss_task(const std::string& from = "", const std::string& to = "") {
  std::string text(kLoss);
  return parse_contract(text.replace(text.find(from), from.size(), to), "task.json");
}

Task task_in_tree(const std::string& name) {
  const fs::path file = source_path("tasks/" + name + "/task.json");
  return parse_contract(read_file(file, kMaxContractBytes), file);
}

Case case_of(const Task& task, const Shape& shape, const Params& params = {}) {
  return {.shape = shape,
          .params = params.empty() ? default_params(task) : params,
          .dtype = default_dtype(task)};
}

std::string refusal(const Task& task, const Shape& shape, const Params& params = {}) {
  return usage_error([&] { case_geometry(task, case_of(task, shape, params)); });
}

/// How often each value comes up in the loss task's target.
template <class Integer>
std::map<int64_t, int> drawn_targets(const Task& task, const Shape& shape) {
  const Case spec = case_of(task, shape);
  const InputRecipe recipe = input_recipe(case_geometry(task, spec), spec, 2, 1);
  std::vector<Integer> values(static_cast<size_t>(recipe.elements));
  for (int64_t i = 0; i < recipe.elements; ++i) draw_element(recipe, i, values.data());
  std::map<int64_t, int> counts;
  for (const Integer value : values) ++counts[value];
  return counts;
}

TEST(Condition, FollowsPython) {
  const NamedSizes sizes{{"D", 64}, {"k", 3}, {"order", 0}};
  for (const char* rule : {"k<=3", "k >= 3", "k<D", "D>k", "k != D", "1 <= k <= D", "-k % 4 == 1",
                           "D == 64 or D == 128 and k == 0", "order == 0 or D % order == 0"}) {
    EXPECT_TRUE(evaluate_condition(rule, sizes)) << rule;
  }
  for (const char* rule : {"k < 3", "k > 3", "k != 3", "D > k > 3", "4 <= k <= D",
                           "(D == 64 or D == 128) and k == 0", "order > 0 and D / order == 1"}) {
    EXPECT_FALSE(evaluate_condition(rule, sizes)) << rule;
  }
  for (const char* rule : {"k", "k = 3", "k <> 3", "k == 3 or", "k == 3 || D == 1", "k == 3 order"})
    EXPECT_TRUE(has(usage_error([&] { evaluate_condition(rule, sizes); }), "no formula")) << rule;
  EXPECT_TRUE(has(usage_error([&] { evaluate_condition("D % order == 0", sizes); }), "by 0"));
  EXPECT_TRUE(has(usage_error([&] { evaluate_size("(k < 4)", sizes); }), "no formula"));
}

TEST(Count, MayPass64BitsAndNeverRefusesACase) {
  const NamedSizes sizes{{"S", int64_t{1} << 40}, {"D", 0}};
  EXPECT_EQ(evaluate_count("4*S*S", sizes), 0x1p82);
  EXPECT_EQ(evaluate_count("S/D", sizes), std::nullopt);
  EXPECT_EQ(evaluate_size("9007199254740993*1", sizes), 9007199254740993);
}

TEST(Contract, TensorsHaveTheirOwnDtypesAndLeadingAxes) {
  const Task task = parse_contract(loss_task().contract, "sent");
  EXPECT_EQ(task.tensors,
            "logits is [..., V], weight is [V], target is int64 [...] with values in [0, V) or "
            "-100, loss is float32 [...]; k <= V; V != 13");
  Case spec = case_of(task, {3, 5, 7});
  spec.distribution = Distribution::kWide;
  const Geometry geometry = case_geometry(task, spec);
  EXPECT_EQ(geometry.signature.outputs.at(0).shape, (Shape{3, 5}));
  EXPECT_EQ(geometry.signature.bytes(), 105 * 2 + 7 * 2 + 15 * 8 + 15 * 4);
  EXPECT_EQ(geometry.flops, 157.5);
  EXPECT_EQ(geometry.lines.length, 7);
  EXPECT_EQ(input_recipe(geometry, spec, 0, 1).distribution, Distribution::kWide);
  EXPECT_EQ(input_recipe(geometry, spec, 1, 1).distribution, Distribution::kUniform);
  EXPECT_EQ(input_recipe(geometry, spec, 1, 1).dtype, KJ_BFLOAT16);
}

TEST(Contract, AnIdLeavesOutTheDefaultDtype) {
  const Task task = loss_task();
  EXPECT_EQ(describe_case(task, case_of(task, {3, 7})), "3x7");
  EXPECT_EQ(describe_case(task, {.shape = {3, 7}, .params = {2}, .dtype = KJ_FLOAT16}),
            "3x7-float16");
  EXPECT_EQ(default_dtype(loss_task("\"float16\"", "\"float32\"")), KJ_FLOAT32);
}

TEST(Contract, ACaseOutsideItIsToldWhy) {
  const Task task = loss_task();
  EXPECT_EQ(refusal(task, {3, 7}, {8}), "the task requires \"k <= V\", but k is 8 and V is 7");
  EXPECT_EQ(refusal(task, {3, 13}), "V is 13, which is unlucky");
  EXPECT_TRUE(has(refusal(task, {7}), "takes rank 2 to 8: [..., V]"));
  EXPECT_TRUE(has(refusal(task, {3, 0}, {0}), "holds no value"));
  EXPECT_EQ(refusal(task, {0, 0}, {0}), "no error");
  EXPECT_TRUE(has(refusal(loss_task("int64", "int32"), {1, 2147483649}), "not fit in int32"));
  EXPECT_EQ(loss_task(R"(["..."], "dtype": "f)", R"(["...", 2, 2, 2], "dtype": "f)").max_rank, 6);
}

TEST(Contract, AMistakeInTheRulesIsNamed) {
  const std::vector<std::array<std::string, 3>> mistakes{
      {R"(["...", "V"])", R"(["V", "..."])", "may only come first"},
      {R"(["...", "V"])", R"(["V"])", R"("axes" must too)"},
      {"k <= V", "k <= W", R"(unknown axis or whole parameter "W")"},
      {"{V}", "{W}", "braces must hold"},
      {"int64", "float64", "int32 or int64"},
      {"int64", "float32", "are for integers"},
      {R"("range": [0, "V"],)", "", R"(needs a "range")"},
      {R"([0, "V"])", R"(["V"])", "a list of 2 items"},
      {"[-100]", "[1.5]", "an integer"},
      {"[-100]", "[1, 2, 3, 4, 5]", "0 to 4 items"},
      {"[-100]", "[9223372036854775808]", "fits in int64"},
      {R"("dtype": "float32")", R"("distribution": "tiny")", "unknown key"},
      {"3*...", "3 ...", "no formula"},
      {R"("whole": true)", R"("whole": true, "type": "float32")", "must be int64"}};
  for (const auto& mistake : mistakes)
    EXPECT_TRUE(has(usage_error([&] { loss_task(mistake[0], mistake[1]); }), mistake[2]));
}

TEST(Contract, ReadsWhatPeopleTypeAndPaste) {
  const std::string plain = loss_task().tensors;
  EXPECT_EQ(loss_task("[-100]", "[-100.0]").tensors, plain);
  EXPECT_EQ(loss_task("[-100]", "[\"-100\"]").tensors, plain);
  EXPECT_EQ(loss_task("[0,", "[0.0,").tensors, plain);
  EXPECT_EQ(loss_task("k <= V", "k\u00A0<=\u202FV\u00A0").tensors, plain);
}

TEST(IntegerInput, StaysInItsRangeAndReachesEveryValue) {
  const Task task = loss_task(R"("int64", "range": [0,)", R"("int32", "range": ["-k",)");
  std::vector<int64_t> values;
  for (const auto& [value, count] : drawn_targets<int32_t>(task, {500, 3})) values.push_back(value);
  EXPECT_EQ(values, (std::vector<int64_t>{-100, -2, -1, 0, 1, 2}));
}

TEST(IntegerInput, HasItsEndsAndExtraValuesButFewOfThem) {
  constexpr int64_t kEnd = int64_t{1} << 40;
  for (const int64_t rows : {100, 20000}) {
    std::map<int64_t, int> counts = drawn_targets<int64_t>(loss_task(), {rows, kEnd});
    EXPECT_EQ(counts.rbegin()->first, kEnd - 1);
    for (const int64_t value : {int64_t{-100}, int64_t{0}, kEnd - 1}) {
      EXPECT_GT(counts[value], 3) << value;
      EXPECT_LT(counts[value], 40) << value;
    }
  }
}

TEST(BuiltinContracts, LayTheirLines) {
  const auto lines = [](const std::string& name, const Shape& shape) {
    const Task task = task_in_tree(name);
    const Lines found = case_geometry(task, case_of(task, shape)).lines;
    return Shape{found.length, found.stride};
  };
  EXPECT_EQ(lines("channel_shuffle", {2, 8, 3, 5}), (Shape{15, 1}));
  EXPECT_EQ(lines("elu_glu", {2, 3, 10}), (Shape{5, 1}));
  EXPECT_EQ(lines("elu_glu", {10}), (Shape{5, 1}));
  EXPECT_EQ(lines("pairwise_distance", {2, 7}), (Shape{7, 1}));
  EXPECT_EQ(lines("robust_scale_gate", {2, 3, 5}), (Shape{30, 1}));
  EXPECT_EQ(lines("softmax2d", {2, 8, 3, 5}), (Shape{8, 15}));
}

TEST(BuiltinContracts, BoundTheirParameters) {
  const Task distance = task_in_tree("pairwise_distance");
  EXPECT_EQ(refusal(distance, {2, 3}, {INFINITY, 0}), "no error");
  EXPECT_EQ(refusal(distance, {2, 3}, {0.5, 0}), "p is 0.5, but must be at least 1, or \"inf\"");
  EXPECT_TRUE(has(refusal(distance, {2, 3}, {1e39, 0}), "p is"));
  for (const double eps : {1e-39, -1e39, double{INFINITY}, double{NAN}})
    EXPECT_TRUE(has(refusal(distance, {2, 3}, {2, eps}), "in float32's range")) << eps;

  const Task shuffle = task_in_tree("channel_shuffle");
  EXPECT_EQ(refusal(shuffle, {1, int64_t{1} << 33, 1, 1}, {0x1p32}), "no error");
  EXPECT_EQ(refusal(shuffle, {1, 6, 1, 1}),
            "groups is 4, but must be a positive divisor of C, which is 6");
}

TEST(ShapeText, ACommaInsideASizeIsRefused) {
  for (const char* text : {"1024x64", "1024,64", "[1024, 64]", "1024 × 64", "1024X064"})
    EXPECT_EQ(parse_shape(text), (Shape{1024, 64})) << text;
  EXPECT_EQ(parse_shape("1,0,128"), (Shape{1, 0, 128}));
  for (const char* text : {"1,024x64", "64X16,384", "2,3×4"})
    EXPECT_TRUE(has(usage_error([&] { parse_shape(text); }), "mixes separators")) << text;
  EXPECT_TRUE(has(usage_error([] { parse_shape("4,096"); }), "comma inside a size"));
}

TEST(ShapeText, HasALimit) {
  EXPECT_TRUE(has(usage_error([] { parse_shape(std::string(1 << 20, 'x')); }), "limit of 1000"));
}

}  // namespace
}  // namespace kjudge::testing
