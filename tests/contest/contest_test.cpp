// A problem's identity, copies, hidden cases, the contest file and the comment, with no judging.
#include "contest/contest.hpp"

#include <fmt/core.h>

#include <cmath>

#include "code/reference_code.hpp"
#include "code/sketch.hpp"
#include "contest/statements.hpp"
#include "helpers.hpp"
#include "record/entrants_view.hpp"
#include "record/record_json.hpp"
#include "report/compare/changes.hpp"
#include "report/statement_format.hpp"
#include "report/writers/formats.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

const std::string kReference = R"(import torch
rows, width = 16, 32
size = rows * width
class Model(torch.nn.Module):
    def forward(self, x):
        y = torch.relu(x)
        return y.softmax(dim=1)
def get_inputs():
    return [torch.randn(rows, width)]
)";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

TEST(ReferenceCode, IgnoresCommentsLayoutAndNames) {
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {"\n", "  # mine\r\n\r\n"},
           {"    ", "\t"},
           {"width", "features"},
           {"x)", "input_1)"},
           {"import", "\xEF\xBB\xBF'''Mine.'''\nimport"},
           {"randn(rows, width)", "randn(\n  rows,\n width,\n)"}})
    EXPECT_EQ(code_sha256(replaced(kReference, from, to)), code_sha256(kReference)) << to;
}

TEST(ReferenceCode, ChangesWithWhatIsComputed) {
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {"relu", "tanh"}, {"dim=1", "dim=0"}, {"return y", "return x"}, {"32", "33"}})
    EXPECT_NE(code_sha256(replaced(kReference, from, to)), code_sha256(kReference)) << to;
  EXPECT_NE(code_sha256("from torch import relu\nf = relu"),
            code_sha256("from torch import tanh\nf = tanh"));
}

TEST(ReferenceCode, IsNamedAfterItsOperator) {
  EXPECT_EQ(operator_name("softmax2d_torch", kReference), "softmax2d");
  EXPECT_EQ(operator_name("example_torchcode", kReference), "relu_softmax");
  EXPECT_EQ(operator_name("5", replaced(kReference, "torch.relu(x)", "-x * 2")), "mul_softmax");
}

TEST(ReferenceCode, TakesANewConstantBeforeItIsUsed) {
  EXPECT_TRUE(has(with_constant(kReference, "rows", "7"), "16, 32; rows = 7\nsize"));
  EXPECT_TRUE(has(usage_error([] { with_constant(kReference, "row", "7"); }), "\"rows\""));
}

std::string sketch(const std::string& source, const std::string& given = "") {
  Shingles own;
  Shingles common;
  add_shingles(source, false, own);
  add_shingles(given, false, common);
  return sketch_of(own, common);
}

std::string source_of(const std::string& file) { return read_file(source_path(file), SIZE_MAX); }

TEST(Sketch, KnowsACopyFromAnotherSolution) {
  const std::string original = source_of("baselines/cpu/elu_glu.cpp");
  const std::string copy = replaced(replaced(original, "column", "j"), ";\n", "; // mine\n\n");
  EXPECT_EQ(similarity(sketch(original), sketch(copy)), 1);
  EXPECT_GT(similarity(sketch(original), sketch(replaced(copy, "a > 0", "0 < a"))),
            kCopySimilarity);
  EXPECT_LT(similarity(sketch(original), sketch(source_of("kernels/cpu/elu_glu.cpp"))), 0.5);
  EXPECT_EQ(sketch(copy, original), "") << "everyone may hand in the starter";
}

/// An accepted entry that brought its own reference. `day` orders the entries.
Record entry(const std::string& path, const std::string& author, int day, const std::string& code,
             double answer, double speedup = 2) {
  const Timing timing{.time_us = 10,
                      .baseline_us = 10 * speedup,
                      .speedup = speedup,
                      .speedup_ci = {speedup, speedup}};
  return {.timing_method = "steady_clock",
          .environment = {.device = "cpu", .device_name = "a cpu"},
          .results = {{.task = path,
                       .problem = {{"op_" + code, code, {{"48x48", true, "48x48", {answer}}}}},
                       .submission = {.name = path,
                                      .author = author,
                                      .submitted_at = fmt::format("2025-01-{:02}", day)},
                       .suite = "full",
                       .config = "ref.py",
                       .config_sha256 = "bytes of " + path,
                       .verdict = Verdict::kAccepted,
                       .speedup = speedup,
                       .speedup_ci = timing.speedup_ci,
                       .cases = {{.id = "declared",
                                  .shape = {4, 4},
                                  .verdict = Verdict::kAccepted,
                                  .timing = timing}}}}};
}

std::vector<RankedResult> ranked(const std::vector<Record>& records) {
  std::vector<RankedResult> results;
  results.reserve(records.size());
  for (const Record& record : records) results.push_back(summarize_results(record, "").front());
  return results;
}

Division division_of(const std::vector<Record>& records, const ProblemRules& rules = {}) {
  return build_leaderboard(ranked(records), {.problems = rules}).divisions.at(0);
}

TEST(Problems, CountOnceByCodeOrByAnswers) {
  const Division division =
      division_of({entry("1", "author-1", 1, "a", 0.5), entry("2", "author-1", 2, "a", 0.5),
                   entry("3", "author-1", 3, "b", 0.500001, 100),
                   entry("4", "author-2", 4, "c", 0.6), entry("5", "author-2", 5, "b", 0.500001)});
  EXPECT_EQ(division.problem_count, 2);
  ASSERT_EQ(division.boards.size(), 3U) << "each reference is its own baseline";
  EXPECT_EQ(division.boards[0].name, "op_a");
  EXPECT_EQ(division.standings[0].author, "author-2");
  EXPECT_EQ(division.standings[0].solved, 2);
  EXPECT_EQ(division.standings[1].solved, 1);
  EXPECT_DOUBLE_EQ(division.standings[1].speedup.value_or(0), 2) << "the repeat adds nothing";
}

TEST(Problems, AreMergedSplitAndNamedByHand) {
  const std::vector<Record> records{entry("1", "author-1", 1, "a", 0.5),
                                    entry("2", "author-1", 2, "b", 0.5),
                                    entry("3", "author-1", 3, "c", 0.7)};
  EXPECT_EQ(division_of(records, {.merge = {{"op_c", "2"}}}).standings[0].solved, 1);
  EXPECT_EQ(division_of(records, {.split = {"2"}}).standings[0].solved, 3);
  EXPECT_EQ(division_of(records, {.names = {{"3", "gelu"}}}).boards[0].name, "gelu");
  EXPECT_EQ(build_leaderboard(ranked(records), {.problems = {.split = {"2", "9"}}}).unused_words,
            Words{"9"});
}

TEST(Copies, AreTheLaterEntriesOfOtherAuthors) {
  std::vector<Record> records{entry("z", "author-9", 1, "a", 0), entry("y", "author-9", 2, "a", 0),
                              entry("b", "author-1", 3, "a", 0), entry("a", "author-1", 4, "a", 0)};
  for (Record& record : records)
    record.results[0].submission.code_sketch = sketch(source_of("kernels/cpu/elu_glu.cpp"));
  const Division division = division_of(records);
  for (const RankedResult& result : division.boards.at(0).results) {
    EXPECT_EQ(result.copy_of.value_or(CopyOf()).submission, result.author == "author-1" ? "z" : "");
  }
}

/// The digits 7919 stand in every place that could tell of the hidden case.
Record with_secrets(Verdict verdict) {
  Record record = entry("1", "author-1", 1, "a", 0);
  Result& result = record.results[0];
  const Timing timing{.time_us = 20,
                      .baseline_us = 40,
                      .floor_us = 7919,
                      .speedup = 2,
                      .speedup_ci = {2, 2},
                      .share_of_floor = 79.19,
                      .elements_per_s = 7919e6,
                      .bandwidth_gb_s = 7919,
                      .samples = {{20}, {40}, {7919}}};
  result.cases.push_back({.id = "3x7919",
                          .hidden = true,
                          .shape = {3, 7919},
                          .inputs = {{"x", {3, 7919}, "float32"}},
                          .params = {{"p", 7919}},
                          .dtype = "float32",
                          .seed = 7919,
                          .verdict = verdict,
                          .message = "at 7919",
                          .warnings = {"7919"},
                          .needed_bytes = 7919,
                          .flops = 7919,
                          .errors = Errors{1, 7919, 7919, 7919},
                          .mismatch = Mismatch{.index = {7919}, .smallest_shape = {{7919}}},
                          .timing = timing,
                          .printed = "7919",
                          .replay = "--shape 7919"});
  result.cases.push_back(
      {.id = "later", .verdict = verdict, .message = "I saw 7919", .printed = "7919"});
  result.cases[0].seed = record.seed = 7919;
  result.cases[0].replay = "--seed 7919";
  result.not_run = {"5x7919"};
  result.hidden_cases = {"3x7919", "5x7919"};
  result.config = "config.json";
  result.config_sha256 = "7919";
  record.batch = {"1", "7919"};
  result.verdict = verdict;
  if (is_failure(verdict)) result.message = "3x7919: at 7919";
  return record;
}

TEST(HiddenCases, AreInNoReport) {
  for (const Verdict verdict : {Verdict::kAccepted, Verdict::kWrongAnswer}) {
    const Record record = with_secrets(verdict);
    const Record view = entrants_view(record);
    Words reports{format_comment({.records = {record}}, {}, Language::kEnglish)};
    for (size_t format = 0; format < kFormatNames.size(); ++format)
      reports.push_back(render(view, {static_cast<Format>(format)}));
    reports.push_back(render(build_leaderboard(ranked({record}), {}), {Format::kJson}));
    for (const std::string& report : reports) EXPECT_FALSE(has(report, "7919")) << report;
    EXPECT_TRUE(has(reports[0], is_failure(verdict) ? "hidden-1" : "Hidden cases passed | 1/2"));
    EXPECT_EQ(format_record(entrants_view(view)), format_record(view));
  }
}

TEST(HiddenCases, CannotBeSpelledInATime) {
  const auto spinning_for = [](double time_us) {
    Record record = with_secrets(Verdict::kAccepted);
    Result& result = record.results[0];
    const double speedup = 40 / time_us;
    result.cases[1].timing = {.time_us = time_us,
                              .baseline_us = 40,
                              .speedup = speedup,
                              .speedup_ci = {speedup, speedup}};
    result.speedup = std::sqrt(2 * speedup);
    result.speedup_ci = {*result.speedup, *result.speedup};
    return record;
  };
  const std::string comment =
      format_comment({.records = {spinning_for(7919)}}, {}, Language::kEnglish);
  EXPECT_EQ(comment, format_comment({.records = {spinning_for(13)}}, {}, Language::kEnglish));
  EXPECT_TRUE(has(comment, "| Speedup on the visible cases | 2.0"));
  const Leaderboard board = build_leaderboard(ranked({spinning_for(7919)}), {});
  EXPECT_FALSE(has(render(board, {Format::kJson}), "7919"));
}

TEST(HiddenCases, AreComparedOnlyWithThemselves) {
  const Record older = with_secrets(Verdict::kAccepted);
  Record newer = older;
  const auto regressed = [&] {
    return find_changes(entrants_view(older), entrants_view(newer, older), {}).regressed;
  };
  EXPECT_FALSE(regressed());
  newer.results[0].cases[1].shape = {9, 9};
  EXPECT_TRUE(regressed()) << "the old case has vanished";
}

TEST(Comment, GivesTheRankAndKeepsStrangersTextAsText) {
  Record mine = entry("@all <img>", "[x](y)", 1, "a", 0, 3);
  mine.results[0].message = "# see @all";
  const PullRequest request{.records = {mine},
                            .others = ranked({entry("1", "author-1", 2, "a", 0, 4),
                                              entry("2", "author-2", 3, "a", 0, 2)})};
  const std::string english = format_comment(request, {}, Language::kEnglish);
  for (const char* part : {"| Rank on this problem | 2 of 3 |", "### `@all <img>: accepted`",
                           "| `[x](y)` |", "- `# see @all`"})
    EXPECT_TRUE(has(english, part));
  EXPECT_TRUE(has(format_comment(request, {}, Language::kChinese), "第 2 名（共 3 名）"));
}

TEST(Comment, SaysInChineseThatACaseIsHidden) {
  const PullRequest request{.records = {with_secrets(Verdict::kWrongAnswer)}};
  EXPECT_TRUE(has(format_comment(request, {}, Language::kChinese), "hidden-1: 该用例为隐藏用例"));
}

TEST(Comment, FitsInGitHubsLimit) {
  PullRequest request;
  for (int number = 0; number < 200; ++number) {
    request.records.push_back(entry(std::to_string(number), "author-1", 1, "a", 0));
    request.records.back().results[0].message = std::string(400, 'x');
  }
  const std::string comment = format_comment(request, {}, Language::kEnglish);
  EXPECT_LT(comment.size(), 65536U);
  EXPECT_TRUE(has(comment, "The rest does not fit"));
}

class ContestFile : public InFolder {
 protected:
  Contest load(const std::string& text) const {
    write("ref.py", kReference);
    write("contest.json", text);
    return load_contest(path("contest.json"));
  }
};

TEST_F(ContestFile, NamesEachMistake) {
  for (const auto& [text, part] : std::vector<std::pair<std::string, std::string>>{
           {R"({"problem": []})", "did you mean \"problems\""},
           {R"({"problems": [{"source": "elu_gul"}]})", "problem 1: unknown task"},
           {R"({"problems": [{"source": "gone.py"}]})", "does not exist"},
           {R"({"problems": [{"source": "elu_glu"}, {"source": "elu_glu"}]})",
            "problem 2: another"},
           {R"({"problems": [{"source": "elu_glu", "cases": [{"shape": [3]}]}]})", "must be even"},
           {R"({"problems": [{"source": "elu_glu", "cases": [{"shape": [2], "hidden": "no"}]}]})",
            "true or false"},
           {R"({"problems": [{"source": "elu_glu", "baseline": "fast"}]})", "\"baseline\" is"},
           {R"({"problems": [{"source": "ref.py", "cases": [{"sizes": {"n": 1}}]}]})",
            "case 1: unknown constant"},
           {R"({"problems": [{"source": "ref.py", "cases": [{"sizes": {"rows": "1;2"}}]}]})",
            "a number, or a list"},
           {R"({"rules": {"language": "fr"}})", "unknown language"},
           {R"({"merge": ["a", "b"]})", "a list of two or more"}})
    EXPECT_TRUE(has(usage_error([&, &given = text] { load(given); }), part));
}

TEST_F(ContestFile, StatesEveryProblemOnOpeningDay) {
  const Contest contest = load(R"({"rules": {"device": "cpu"}, "problems": [
    {"source": "elu_glu", "description": "a*b <i>\n1. c\n\n# d"}, {"source": "ref.py"}]})");
  Leaderboard leaderboard = build_leaderboard({}, contest.ranking);
  add_statements(leaderboard, contest);
  std::vector<Statement> statements;
  for (const Board& board : leaderboard.divisions.at(0).boards)
    statements.push_back(board.statement.value_or(Statement()));
  const std::string text = format_statements("", statements);
  for (const char* part :
       {"Starter: elu_glu.cpp", "class ModelNew(", "a\\*b \\<i\\>\\\n1\\. c\n\n\\# d\n"})
    EXPECT_TRUE(has(text, part));
  EXPECT_FALSE(has(text, "elu_glu.cu"));
}

TEST_F(ContestFile, StatesAllButTheHiddenCasesAndItsOwnBaseline) {
  write("secret.cpp", "// the organiser's 7919");
  const Contest contest = load(R"({"problems": [
    {"source": "elu_glu", "name": "gate", "baseline": "secret.cpp",
     "checks": [{"shape": [7919, 2], "hidden": true}], "cases": [{"shape": [5, 6]}]},
    {"source": "ref.py", "cases": [{"sizes": {"rows": 7919}, "hidden": true}, {"sizes": {"rows": 3}}]}]})");
  EXPECT_TRUE(contest.problems[0].problem->config.cases.back().hidden) << "they run last";
  EXPECT_TRUE(contest.problems[1].resized.back().hidden);
  EXPECT_TRUE(has(contest.problems[0].problem->module("baseline", "cpu")->source, "secret.cpp"));
  std::vector<Statement> statements;
  for (const ContestProblem& one : contest.problems)
    statements.push_back(statement_of({one.problem, one.problem->config}, contest));
  const std::string text = format_statements("", statements);
  for (const char* part : {"y = elu(", "| x | input |", "| 5x6 | timed |", "1 hidden case", "2^-24",
                           "Starter: gate.cpp", "kj_solve", "rows=3", "class ModelNew("})
    EXPECT_TRUE(has(text, part));
  EXPECT_FALSE(has(text, "7919"));
}

}  // namespace
}  // namespace kjudge::testing
