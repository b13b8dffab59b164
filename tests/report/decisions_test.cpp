// From records to decisions: comparing and ranking.
#include <cmath>
#include <random>

#include "helpers.hpp"
#include "record/record_json.hpp"
#include "record/stored_record.hpp"
#include "report/compare/changes.hpp"
#include "report/leaderboard/leaderboard.hpp"
#include "report/writers/formats.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

/// Its samples lie 0.1% either side of the time. The baseline takes 200 µs, and the floor 50.
CaseResult timed_case(int64_t size, double time_us) {
  Timing timing{.time_us = time_us,
                .baseline_us = 200,
                .floor_us = 50,
                .speedup = 200 / time_us,
                .speedup_ci = {199.8 / time_us, 200.2 / time_us},
                .elements_per_s = 1,
                .bandwidth_gb_s = 1};
  for (int i = 0; i < 40; ++i)
    timing.samples.time_us.push_back(time_us * (i % 2 == 0 ? 1.001 : 0.999));
  return {
      .id = std::to_string(size), .shape = {size}, .verdict = Verdict::kAccepted, .timing = timing};
}

Result result_of(const std::string& author, const std::string& task,
                 const std::vector<double>& times_us) {
  Result result{.task = task,
                .submission = {.name = "k.cu", .author = author},
                .verdict = Verdict::kAccepted};
  for (const double time_us : times_us)
    result.cases.push_back(timed_case(std::ssize(result.cases) + 1, time_us));
  return result;
}

/// It failed on its first case, and never reached the rest.
Result failed(Result result) {
  for (size_t i = 1; i < result.cases.size(); ++i) result.not_run.push_back(result.cases[i].id);
  result.cases.resize(1);
  result.verdict = result.cases[0].verdict = Verdict::kTimeLimit;
  return result;
}

/// Through its JSON, as a command would get it.
Record record_of(const std::vector<Result>& results, const std::string& gpu = "H100") {
  return open_record(format_record({.complete = true,
                                    .timing_method = "cuda_events_cold_l2",
                                    .environment = {.device = "cuda", .device_name = gpu},
                                    .results = results}),
                     "made.json");
}

Timing& timing_in(Record& record, size_t index) {
  std::optional<Timing>& timing = record.results.at(0).cases.at(index).timing;
  return timing ? *timing : timing.emplace();
}

/// The first task's cases, and then the task itself.
Words outcomes(const Changes& changes) {
  Words names;
  for (const CaseChange& one : changes.tasks.at(0).cases)
    names.emplace_back(outcome_name(one.change.outcome));
  names.emplace_back(outcome_name(changes.tasks[0].change.outcome));
  return names;
}

TEST(Changes, EachCaseGetsOneOfFourOutcomes) {
  const Record older = record_of({result_of("a", "t", {100, 100, 100, 100})});
  const Record newer = record_of({result_of("a", "t", {100.05, 100.8, 90, 103})});
  const Changes changes = find_changes(older, newer, {});
  EXPECT_EQ(outcomes(changes), (Words{"same", "inconclusive", "faster", "slower", "faster"}));
  EXPECT_TRUE(changes.regressed);
  EXPECT_DOUBLE_EQ(changes.tasks[0].cases[3].change.ratio.value_or(0), 1.03);
  EXPECT_NEAR(changes.overall.ratio.value_or(0), std::pow(1.0005 * 1.008 * 0.9 * 1.03, 0.25),
              1e-12);
  EXPECT_FALSE(find_changes(older, newer, {.threshold = 0.05}).regressed);
  EXPECT_FALSE(find_changes(older, newer, {.drift = 0.05}).regressed);
  EXPECT_EQ(outcomes(find_changes(older, older, {})), Words(5, "same"));
}

TEST(Changes, AMachineThatSlowedDownIsNoRegression) {
  const Record older = record_of({result_of("a", "t", {100})});
  Record newer = record_of({result_of("a", "t", {108})});
  timing_in(newer, 0).floor_us *= 1.08;
  const Changes changes = find_changes(older, newer, {});
  EXPECT_EQ(outcomes(changes), Words(2, "inconclusive"));
  EXPECT_TRUE(has(changes.warnings.at(0), "the floor's by +8.0%"));
  timing_in(newer, 0).time_us = 115;
  EXPECT_TRUE(find_changes(older, newer, {}).regressed);
}

TEST(Changes, WhereAnEntrysTensorsLieIsNoRegression) {
  const auto outcome = [](double time_us, std::optional<double> placement_error_us) {
    std::array results{result_of("a", "t", {30}), result_of("a", "t", {time_us})};
    for (Result& result : results) {
      if (std::optional<Timing>& timing = result.cases[0].timing)
        timing->placement_error_us = placement_error_us;
    }
    return outcomes(find_changes(record_of({results[0]}), record_of({results[1]}), {}))[0];
  };
  EXPECT_EQ(outcome(31, std::nullopt), "slower");
  EXPECT_EQ(outcome(31, 0.45), "inconclusive");
  EXPECT_EQ(outcome(33, 0.45), "slower");
}

TEST(Changes, OnTheHostScatteredSamplesWidenTheAllowance) {
  Record older = record_of({result_of("a", "t", {100})});
  Record newer = record_of({result_of("a", "t", {130})});
  older.environment.device = newer.environment.device = "cpu";
  EXPECT_TRUE(find_changes(older, newer, {}).regressed);
  std::vector<double>& samples = timing_in(newer, 0).samples.time_us;
  samples.assign(200, 90);
  samples.resize(400, 170);
  EXPECT_EQ(outcomes(find_changes(older, newer, {})), Words(2, "inconclusive"));
  EXPECT_TRUE(find_changes(older, newer, {.drift = 0.1}).regressed);
}

TEST(Changes, ManyNoisyCasesShareOneChanceInTwentyOfAFalseAlarm) {
  std::mt19937_64 random(1);
  Record record = record_of({result_of("a", "t", std::vector<double>(20, 100))});
  const auto measured_again = [&] {
    for (size_t i = 0; i < 20; ++i) {
      Timing& timing = timing_in(record, i);
      timing.samples.time_us.resize(12);
      for (double& sample : timing.samples.time_us)
        sample = std::normal_distribution(100.0, 8.0)(random);
      timing.time_us = trimmed_mean(timing.samples.time_us).value;
    }
    return record;
  };
  int alarms = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Words found = outcomes(find_changes(measured_again(), measured_again(), {}));
    alarms += std::ranges::count(found, "faster") + std::ranges::count(found, "slower") > 0 ? 1 : 0;
  }
  EXPECT_LE(alarms, 16);  // 10 at most are expected, and about 130 at 5% for each case
}

TEST(Changes, FailingAndVanishingAreRegressionsButFixingAndAddingAreNot) {
  const Result good = result_of("a", "t", {100, 100});
  Result reshaped = good;
  reshaped.cases[1].shape = {7};
  Result renamed = good;
  renamed.submission.name = renamed.cases[1].id = "other";
  Result skipped = good;
  skipped.cases[1].verdict = Verdict::kSkipped;
  Result further = good;
  further.verdict = further.cases[1].verdict = Verdict::kWrongAnswer;
  const Result broken{.task = "t", .verdict = Verdict::kCompileError};
  const std::vector<std::tuple<Result, Result, Words, bool>> rows{
      {good, failed(good), {"newly_failing", "vanished", "newly_failing"}, true},
      {good, broken, {"newly_failing"}, true},
      {further, broken, {"newly_failing"}, true},
      {broken, broken, {"still_failing"}, false},
      {good, result_of("a", "t", {100}), {"same", "vanished", "same"}, true},
      {good, skipped, {"same", "vanished", "same"}, true},
      {good, reshaped, {"same", "vanished", "added", "same"}, true},
      {good, result_of("a", "u", {100, 100}), {"vanished"}, true},
      {good, renamed, {"same", "same", "same"}, false},
      {failed(good), good, {"fixed", "added", "fixed"}, false},
      {failed(good), further, {"fixed", "still_failing", "still_failing"}, false},
  };
  for (const auto& [older, newer, expected, regressed] : rows) {
    const Changes changes = find_changes(record_of({older}), record_of({newer}), {});
    EXPECT_EQ(outcomes(changes), expected);
    EXPECT_EQ(changes.regressed, regressed) << join(expected, " ");
    EXPECT_EQ(bool(has(render(changes, {Format::kJunit}), "<failure")), regressed);
  }
}

TEST(Changes, UnlikeRecordsAreRefusedUnlessForced) {
  const Record older = record_of({result_of("a", "t", {100})});
  Record warm = older;
  warm.timing_method = "warm";
  for (const Record& newer : {record_of(older.results, "A100"), warm}) {
    EXPECT_TRUE(has(usage_error([&] { find_changes(older, newer, {}); }), "--force"));
    EXPECT_TRUE(has(find_changes(older, newer, {.force = true}).warnings.at(0), "not alike"));
  }
}

TEST(Headline, IsNotGreenWhenOnlyAMovedBaselineExcusesASlowdown) {
  const Record older{.environment = {.device = "cuda"}, .results = {result_of("a", "t", {100})}};
  Record newer{.environment = {.device = "cuda"}, .results = {result_of("a", "t", {150})}};
  newer.results[0].cases[0].timing->baseline_us *= 1.5;
  EXPECT_TRUE(has(render(find_changes(older, newer, {}), {}), "Cannot tell"));
  EXPECT_TRUE(has(render(find_changes(older, older, {}), {}), "No regression"));
  newer.results = {failed(newer.results[0])};
  EXPECT_TRUE(has(render(find_changes(newer, newer, {}), {}), "Not accepted, as before"));
}

Leaderboard ranked(const std::vector<Record>& records, const LeaderboardRules& rules = {}) {
  std::vector<RankedResult> results;
  for (const Record& record : records)
    std::ranges::copy(summarize_results(record, "r"), std::back_inserter(results));
  return build_leaderboard(results, rules);
}

std::string standings(const Leaderboard& leaderboard) {
  Words places;
  for (const Standing& one : leaderboard.divisions.at(0).standings)
    places.push_back(std::to_string(one.place.rank) + (one.place.tied ? "=" : ":") + one.author);
  return join(places, " ");
}

TEST(Leaderboard, ABoardRanksEachAuthorsBestWithTiesAndThenListsFailures) {
  const Record record =
      record_of({failed(result_of("d", "t", {1, 1})), result_of("a", "t", {150, 150}),
                 result_of("c", "t", {120, 120}), result_of("b", "t", {100.5, 100.5}),
                 result_of("a", "t", {100, 100})});
  const Leaderboard leaderboard = ranked({record, record});
  EXPECT_EQ(leaderboard.submissions, 5);
  ASSERT_EQ(leaderboard.divisions.at(0).boards.size(), 1);
  std::string order;
  for (const RankedResult& one : leaderboard.divisions[0].boards[0].results)
    order += one.author + std::to_string(one.place.value_or(Rank()).rank);
  EXPECT_EQ(order, "a1b1c3a0d0");
  EXPECT_EQ(standings(leaderboard), "1=a 1=b 3:c 4:d");
}

TEST(Leaderboard, StandingsGoBySolvedThenPointsThenPromptsThenSpeed) {
  Result fewer_points = result_of("points", "t", {20});
  fewer_points.cases[0].timing = Timing{.time_us = 20, .speedup = 10};
  Result prompted = result_of("prompt", "t", {190});
  prompted.submission.has_prompt = true;
  const Record record = record_of({fewer_points, prompted, result_of("slow", "t", {200}),
                                   result_of("fast", "t", {50}), result_of("fast", "t", {60}),
                                   result_of("two", "t", {80}), result_of("two", "u", {2000})});
  const Leaderboard leaderboard = ranked({record});
  EXPECT_EQ(standings(leaderboard), "1:two 2:prompt 3:fast 4:slow 5:points");
  EXPECT_EQ(standings(ranked({record}, {.by_speed = true})),
            "1:points 2:fast 3:prompt 4:slow 5:two");
  const std::vector<Standing>& rows = leaderboard.divisions[0].standings;
  EXPECT_EQ(rows[0].points, 28);
  EXPECT_EQ(rows[4].points, 7);
  EXPECT_DOUBLE_EQ(rows[0].speedup.value_or(0), 0.5);
  EXPECT_EQ(rows[0].fast_p, (std::vector{1.0, 0.5, 0.5}));
  EXPECT_EQ(rows[3].fast_p, (std::vector{0.5, 0.0, 0.0}));
}

TEST(Leaderboard, OnlyLikeIsRankedWithLike) {
  Result lenient = result_of("lenient", "t", {10, 10});
  lenient.cases[0].tolerance = {{"atol", 1}};
  const Leaderboard leaderboard =
      ranked({record_of({result_of("a", "t", {100, 100}), result_of("b", "t", {150, 150}),
                         result_of("b", "t", {1}), lenient}),
              record_of({result_of("b", "t", {1, 1})}, "H200")});
  EXPECT_EQ(leaderboard.divisions.size(), 2);
  EXPECT_EQ(standings(leaderboard), "1:a 2:b");
  EXPECT_EQ(leaderboard.divisions[0].boards.size(), 3);
  EXPECT_EQ(leaderboard.divisions[0].problem_count, 1);
  EXPECT_TRUE(has(render(leaderboard, {}), "not in the standings"));
}

TEST(Leaderboard, AReferenceIsOneOperatorWhateverItsFolderIsCalled) {
  const auto one = [](const char* folder, const char* sha256) {
    Result result = result_of("a", folder, {100});
    result.config = "model.py";
    result.config_sha256 = sha256;
    return result;
  };
  const Division division =
      ranked({record_of({one("1", "aa"), one("2", "aa"), one("1", "bb")})}).divisions.at(0);
  EXPECT_EQ(division.standings.at(0).solved, 2);
  EXPECT_EQ(division.boards.at(1).name, "1 (reference bb)");
}

/// A product of a 24 x 8 and an 8 x `n` matrix.
Result product(const std::string& author, int64_t n, const std::string& second_dtype = "float32") {
  Result result = result_of(author, "t", {100});
  result.suite = "custom";
  result.cases[0].shape = {24, 8};
  result.cases[0].dtype = "float32";
  result.cases[0].inputs = {{"a", {24, 8}, "float32"}, {"b", {8, n}, second_dtype}};
  return result;
}

Words board_names(const Leaderboard& leaderboard) {
  Words names;
  for (const Board& board : leaderboard.divisions.at(0).boards) names.push_back(board.name);
  return names;
}

TEST(CaseIdentity, CasesThatDifferInALaterInputNeitherPairNorShareABoard) {
  const Result usual = product("a", 16);
  for (const Result& other : {product("b", 512), product("b", 16, "int8")}) {
    EXPECT_EQ(outcomes(find_changes(record_of({usual}), record_of({other}), {})),
              (Words{"vanished", "added", "inconclusive"}));
    EXPECT_EQ(board_names(ranked({record_of({usual, other})})).size(), 2);
    EXPECT_EQ(board_names(ranked({record_of({usual, failed(other)})})).size(), 2);
  }
  EXPECT_EQ(board_names(ranked({record_of({usual, product("b", 16), failed(product("c", 16))})})),
            Words{"t"});
}

TEST(CaseIdentity, AnAxisThatNoInputShowsCountsWhereBothRecordsHaveIt) {
  Result narrow = product("a", 16);
  Result wide = product("b", 16);
  narrow.cases[0].axes = {24, 4};
  wide.cases[0].axes = {24, 512};
  EXPECT_EQ(outcomes(find_changes(record_of({narrow}), record_of({wide}), {})).at(0), "vanished");
  EXPECT_EQ(board_names(ranked({record_of({narrow, wide})})).size(), 2);
  EXPECT_EQ(outcomes(find_changes(record_of({product("a", 16)}), record_of({narrow}), {})),
            Words(2, "same"));
}

TEST(CaseIdentity, HoldsForAPyTorchReferenceAndAfterAScalarInput) {
  std::vector<Result> results{product("a", 16), product("b", 512)};
  for (Result& result : results) {
    result.config = "Model.PY";
    result.config_sha256 = "aa";
    result.cases[0].shape = result.cases[0].inputs[0].shape = {};
  }
  EXPECT_EQ(outcomes(find_changes(record_of({results[0]}), record_of({results[1]}), {})).at(0),
            "vanished");
  const Division division = ranked({record_of(results)}).divisions.at(0);
  EXPECT_EQ(division.boards.size(), 2);
  EXPECT_EQ(division.boards.at(0).key.reference_sha256, "aa");
}

TEST(CaseIdentity, ARecordMayListOnlyTheInputsOrOnlyTheShape) {
  Result only_shape = product("a", 16);
  only_shape.cases[0].inputs.clear();
  Result only_inputs = product("a", 16);
  only_inputs.cases[0].id = only_inputs.cases[0].dtype = "";
  only_inputs.cases[0].shape.clear();
  EXPECT_EQ(record_of({only_inputs}).results[0].cases[0].id, "24x8,8x16");
  for (const Result& sparse : {only_shape, only_inputs}) {
    EXPECT_EQ(outcomes(find_changes(record_of({sparse}), record_of({product("a", 16)}), {})),
              Words(2, "same"));
  }
}

Result hashed(const std::string& author, const char* reference, const char* baseline) {
  Result result = result_of(author, "t", {100});
  result.reference_sha256 = reference;
  result.baseline_sha256 = baseline;
  return result;
}

TEST(ProblemVersion, AnEditedReferenceOrBaselineDoesNotPairUnlessForced) {
  Result model = result_of("a", "t", {100});
  model.config = "model.py";
  model.config_sha256 = "m1";
  Result edited_model = model;
  edited_model.config_sha256 = "m2";
  const Result folder = hashed("a", "r1", "b1");
  const std::vector<std::tuple<Result, Result, std::string>> rows{
      {folder, hashed("a", "r2", "b1"), "the reference changed"},
      {folder, hashed("a", "r1", "b2"), "the baseline changed"},
      {folder, hashed("a", "", ""), "the reference changed"},
      {model, edited_model, "the reference changed"}};
  for (const auto& [older, newer, warning] : rows) {
    const Changes apart = find_changes(record_of({older}), record_of({newer}), {});
    EXPECT_EQ(outcomes(apart), Words{"vanished"});
    EXPECT_TRUE(has(apart.warnings.at(0), warning));
    const Changes forced = find_changes(record_of({older}), record_of({newer}), {.force = true});
    EXPECT_EQ(outcomes(forced), Words(2, "same"));
    EXPECT_TRUE(has(forced.warnings.at(0), warning));
  }
}

TEST(ProblemVersion, EachVersionHasABoardThatIsNamedForIt) {
  const Leaderboard leaderboard =
      ranked({record_of({hashed("a", "r1", "b1"), hashed("b", "r1", "b1"), hashed("c", "r1", "b2"),
                         hashed("d", "r2", "b1"), result_of("e", "t", {100})})});
  EXPECT_EQ(board_names(leaderboard),
            (Words{"t", "t (version unknown)", "t (baseline b2)", "t (reference r2)"}));
  EXPECT_EQ(standings(leaderboard), "1=a 1=b");
  EXPECT_EQ(leaderboard.divisions[0].problem_count, 1);
}

TEST(ProblemVersion, ARecordWithoutHashesJoinsTheOnlyVersionAndSaysSo) {
  const Record older = record_of({result_of("a", "t", {100})});
  const Record newer = record_of({hashed("b", "r1", "b1")});
  const Changes changes = find_changes(older, newer, {});
  EXPECT_EQ(outcomes(changes), Words(2, "same"));
  EXPECT_TRUE(has(changes.warnings.at(0), "no hashes"));
  const Leaderboard leaderboard = ranked({older, newer});
  EXPECT_EQ(standings(leaderboard), "1=a 1=b");
  EXPECT_TRUE(has(leaderboard.divisions[0].boards.at(0).results.at(0).notes.at(0), "no hashes"));

  const Record built_in = record_of({hashed("c", "", "")});
  EXPECT_EQ(find_changes(older, built_in, {}).warnings, Words());
  EXPECT_EQ(standings(ranked({older, newer, built_in})), "1=a 1=c");
}

Result weak(Result result) {
  result.weak = true;
  result.message = "zeros are right";
  return result;
}

TEST(Weak, SurvivesStorageWithoutASpeedupAndIsMarkedInEveryFormat) {
  const Record record = record_of({weak(result_of("a", "t", {10}))});
  const Result& result = record.results.at(0);
  EXPECT_TRUE(is_weak(result));
  EXPECT_FALSE(result.speedup || result.speedup_ci);
  EXPECT_TRUE(result.cases.at(0).timing);
  const Changes changes = find_changes(record, record, {});
  const Leaderboard leaderboard = ranked({record});
  for (const auto& [format, mark] : {std::pair{Format::kTable, "(weak)"},
                                     {Format::kMarkdown, "(weak)"},
                                     {Format::kCsv, ",true\r\n"}}) {
    // A record's CSV has more columns after `weak`.
    EXPECT_TRUE(has(render(record, {format}), format == Format::kCsv ? ",1,1,true," : mark));
    EXPECT_TRUE(has(render(changes, {format}), mark));
    EXPECT_TRUE(has(render(leaderboard, {format}), format == Format::kCsv ? ",,true,0," : mark));
  }
  for (const Format format : {Format::kTable, Format::kMarkdown, Format::kJunit}) {
    EXPECT_TRUE(has(render(record, {format}), "no speedup counts: zeros are right"));
    EXPECT_TRUE(has(render(changes, {format}), "The problem is weak"));
  }
  EXPECT_TRUE(has(render(record, {Format::kJson}), R"("weak": true)"));
  EXPECT_TRUE(has(render(changes, {Format::kJson}), R"("weak": true)"));
  EXPECT_TRUE(has(render(leaderboard, {Format::kJson}), R"("weak":true)"));
  EXPECT_TRUE(has(render(record, {Format::kGbench}), R"("label": "weak")"));
  EXPECT_FALSE(has(render(record, {Format::kGbench}), "speedup"));
}

TEST(Weak, CountsAsSolvedButGivesNoRankOrSpeedup) {
  Record later = record_of({failed(result_of("a", "w", {1}))});
  later.started_at = "2030";
  const Division division =
      ranked({record_of({result_of("a", "t", {100}), weak(result_of("a", "w", {1}))}), later})
          .divisions.at(0);
  const Standing& standing = division.standings.at(0);
  EXPECT_EQ(standing.solved, 2);
  EXPECT_DOUBLE_EQ(standing.speedup.value_or(0), 2);
  EXPECT_EQ(standing.fast_p, (std::vector{1.0, 0.5, 0.0}));
  EXPECT_FALSE(division.boards.at(1).results.at(0).place);
}

TEST(Weak, ItsTimesAreNotComparedButItsVerdictsAre) {
  const Record older = record_of({weak(result_of("a", "w", {100})), result_of("a", "t", {100})});
  const Changes changes = find_changes(
      older, record_of({weak(result_of("a", "w", {1})), result_of("a", "t", {100})}), {});
  EXPECT_EQ(outcomes(changes), Words(2, "inconclusive"));
  EXPECT_EQ(changes.overall.ratio, 1);
  const Record broken = record_of({failed(result_of("a", "w", {1})), result_of("a", "t", {100})});
  EXPECT_EQ(outcomes(find_changes(older, broken, {})), Words(2, "newly_failing"));
}

TEST(Leaderboard, SpellingsOfOneNameAreOneAuthorOrProblem) {
  const Record composed = record_of({result_of("caf\u00e9", "r\u00e9el", {100})});
  const Record decomposed = record_of({result_of("cafe\u0301", " re\u0301el ", {100})});
  const Record capitals = record_of({result_of("caf\u00e9 ", "R\u00c9EL", {100})});
  const Leaderboard leaderboard = ranked({composed, decomposed, capitals});
  EXPECT_EQ(standings(leaderboard), "1:caf\u00e9");
  EXPECT_EQ(leaderboard.divisions[0].boards.size(), 1);
  EXPECT_EQ(outcomes(find_changes(composed, decomposed, {})), Words(2, "same"));
}

TEST(Leaderboard, ChineseNamesLineUpAndALongBoardFitsAComment) {
  const Words lines = split(
      render(ranked({record_of({result_of("作者甲", "t", {100}), result_of("b", "t", {150})})}),
             {}),
      '\n');
  EXPECT_EQ(display_width(lines.at(2)), display_width(lines.at(1)));
  EXPECT_EQ(display_width(lines.at(3)), display_width(lines.at(1)));

  std::vector<RankedResult> results(
      1500, summarize_results(record_of({result_of("a", "t", {100})}), "r").at(0));
  for (size_t i = 0; i < results.size(); ++i)
    results[i].author += std::to_string(results[i].fingerprint = i);
  const std::string comment = render(build_leaderboard(results, {}), {Format::kMarkdown});
  EXPECT_LT(comment.size(), 65536);
  EXPECT_TRUE(has(comment, "And 1245 more."));
}

}  // namespace
}  // namespace kjudge::testing
