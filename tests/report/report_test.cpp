// One record: writing it, reading it, and its scoreboard.
#include <cmath>

#include "helpers.hpp"
#include "record/fields.hpp"
#include "record/record_fields.hpp"
#include "record/record_json.hpp"
#include "record/stored_record.hpp"
#include "report/ranking.hpp"
#include "report/scoreboard.hpp"
#include "report/writers/formats.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

Result timed(const std::string& name, double speedup, double margin) {
  Result result{.task = "softmax2d",
                .submission = {.name = name},
                .suite = "full",
                .config = "builtin",
                .verdict = Verdict::kAccepted};
  const Interval interval{speedup / (1 + margin), speedup * (1 + margin)};
  result.speedup = speedup;
  result.speedup_ci = interval;
  result.cases.push_back(
      {.id = "16x150x128x128",
       .verdict = Verdict::kAccepted,
       .errors = Errors{3, 1e-7, 1e-9, 0.1},
       .timing = Timing{123.4, 123.4 * speedup, 120, speedup, interval, 0.97, 3e11, 2900}});
  return result;
}

struct Message {
  int count = 0;
  uint64_t address = 0;
  Format format = Format::kTable;
  fs::path file;
  std::vector<bool> flags{true, true, true};
  std::pair<std::string, double> limit;
  std::optional<CaseResult> result;
};

void fields(auto& visit, Message& it) {
  visit("count", it.count);
  visit("address", it.address);
  visit("format", it.format);
  visit("file", it.file);
  visit("flags", it.flags);
  visit("limit", it.limit);
  visit("result", it.result);
}

TEST(Fields, AMessageComesBackAsItWasSent) {
  const std::string sent = compact(encode(Message{
      -3, UINT64_MAX, Format::kCsv, "a/b", {false, true}, {"x", 0.5}, timed("", 2, 0).cases[0]}));
  EXPECT_EQ(compact(encode(decode_text<Message>(sent))), sent);
  for (const char* damaged : {"", "{", "[]", R"({"count": 4294967296})", R"({"result": {}})"})
    EXPECT_THROW(decode_text<Message>(damaged), std::exception) << damaged;
}

TEST(Record, ReadsTheLeastRecord) {
  const Record record = parse_record(R"({"schema_version": 1,
      "environment": {"device": "cuda", "device_name": "NVIDIA H100 80GB HBM3"},
      "results": [{"task": "softmax2d", "submission": {"name": "optimized", "author": "kjudge"},
        "verdict": "accepted", "speedup": 2.0,
        "cases": [{"shape": [32, 64, 56, 56], "dtype": "float32", "verdict": "accepted", "message": "",
          "time_us": 20.0, "baseline_us": 40.0, "floor_us": 17.0, "speedup": 2.0, "speedup_ci": [1.98, 2.02]}]}]})");
  const Timing timing = record.results.at(0).cases.at(0).timing.value_or(Timing());
  EXPECT_EQ(timing.floor_us, 17);
  EXPECT_EQ(timing.speedup_ci, (Interval{1.98, 2.02}));
  EXPECT_TRUE(
      has(usage_error([] { parse_record(R"({"schema_version": 2})"); }), "schema_version is 2"));
}

TEST(Record, WhatJsonCannotHoldBecomesText) {
  Record record{.seed = UINT64_MAX, .results = {timed("bad \xFF byte", 2, 0.01)}};
  record.results[0].cases[0].params["p"] = INFINITY;
  record.results[0].cases[0].mismatch = Mismatch{.got = NAN, .expected = -HUGE_VAL};
  const std::string text = format_record(record);
  for (const char* part : {R"("seed": "18446744073709551615")", R"("p":"inf")", R"("got":"nan")",
                           R"("expected":"-inf")"}) {
    EXPECT_TRUE(has(text, part));
  }
  EXPECT_EQ(format_record(parse_record(text)), text);
}

TEST(StoredRecord, VersionOneStillOpensInEveryFormat) {
  const Record record = load_record(source_path("tests/report/record_version_1.json"));
  EXPECT_EQ(verdicts(record), (Words{"accepted", "wrong_answer", "compile_error"}));
  EXPECT_EQ(record.seed, UINT64_MAX);
  EXPECT_EQ(record.results[1].cases.at(0).mismatch.value_or(Mismatch()).wrong_elements, 3);
  for (size_t format = 0; format < kFormatNames.size(); ++format)
    EXPECT_TRUE(has(render(record, {static_cast<Format>(format)}), "64x1024"))
        << kFormatNames.at(format);
}

const std::string kLeast = R"({"schema_version": 1, "environment": {"device": "cuda"}, "results": [
    {"task": "t", "verdict": "accepted", "speedup": 2, "cases": [{"shape": [3, 4], "verdict": "accepted",
     "time_us": 20, "baseline_us": 40, "floor_us": 17, "speedup_ci": [1.9, 2.1]}]}]})";

std::string least_with(const std::string& part, const std::string& other) {
  return std::string(kLeast).replace(kLeast.find(part), part.size(), other);
}

TEST(StoredRecord, WhatTheLeastRecordLacksIsDerived) {
  const Record record =
      open_record("\xEF\xBB\xBF// edited\r\n" + least_with("[3, 4]", "[3.0, 4,]"), "a");
  const std::string table = render(record, {});
  EXPECT_TRUE(has(table, "3x4 "));
  EXPECT_TRUE(has(table, "20.00"));
  EXPECT_TRUE(has(table, "geometric mean 2.00x ±5.1%, 85% of the floor"));
  EXPECT_FALSE(has(table, "cut short"));
}

TEST(StoredRecord, AWholeNumberBeyond64BitsOpens) {
  const Record record = open_record(
      least_with("\"floor_us\"", "\"elements_per_s\": 100000000000000000000, \"floor_us\""), "a");
  EXPECT_EQ(record.results.at(0).cases.at(0).timing.value_or(Timing()).elements_per_s, 1e20);
}

TEST(StoredRecord, NumbersMayBeTextOrPythonsInfinities) {
  EXPECT_EQ(open_record(least_with(": 1,", ": \"1\","), "a").results.size(), 1);
  const Record record = open_record(
      least_with("\"floor_us\"", R"("params": {"p": Infinity, "q": -Infinity}, "floor_us")"), "a");
  EXPECT_EQ(record.results.at(0).cases.at(0).params,
            (std::map<std::string, double>{{"p", HUGE_VAL}, {"q", -HUGE_VAL}}));
}

TEST(StoredRecord, DamageIsNamedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> damages{
      {"", "the file is empty"},
      {kLeast.substr(0, 100), "parse error at line 2"},
      {"[]", "schema_version is missing"},
      {std::string(100000, '['), "nesting is deeper"},
      {least_with("\"results\"", "\"result\""), "results is missing"},
      {least_with("\"accepted\"", "\"great\""), "results[0].verdict is \"great\""},
      {least_with("20", "\"20 us\""),
       "results[0].cases[0].time_us is \"20 us\", but must be a number"},
      {least_with("20", "0"), "results[0].cases[0].time_us is 0"},
      {least_with("20", "20, \"time_us\": 2"), "results[0].cases[0].time_us is repeated"},
      {least_with("[3, 4]", "[3, 4.5]"), "results[0].cases[0].shape[1] is 4.5"},
      {least_with("[1.9, 2.1]", "[2]"), "results[0].cases[0].speedup_ci is [2]"},
      {least_with("[1.9, 2.1]", "[2.1, 1.9]"), "results[0].cases[0].speedup_ci is [2.1, 1.9]"},
      {least_with("\"speedup\": 2", "\"speedup\": \"nan\""), "results[0].speedup is nan"},
      {least_with("4], \"verdict\": \"accepted\"", "4], \"verdict\": \"time_limit\""),
       "results[0].verdict is accepted, but"},
  };
  for (const auto& damage : damages)
    EXPECT_TRUE(
        has(usage_error([&] { open_record(damage.first, "a.json"); }), "a.json: " + damage.second));
}

TEST(Ranking, ADifferenceWithinNoiseIsATie) {
  const std::vector<Result> results{Result{.verdict = Verdict::kWrongAnswer},
                                    timed("slow", 1, 0.001), timed("near", 1.99, 0.001),
                                    timed("fast", 2, 0.001), timed("noisy", 1.9, 0.1)};
  std::vector<std::pair<std::string, int>> order;
  for (const Placing& placing : rank_results(results, /*on_gpu=*/true))
    order.emplace_back(placing.result->submission.name, placing.place.value_or(Rank()).rank);
  EXPECT_EQ(order, (decltype(order){{"fast", 1}, {"near", 1}, {"noisy", 1}, {"slow", 4}, {"", 0}}));
}

TEST(Scoreboard, FitsThePageAndKeepsStrangersTextInert) {
  const std::string nasty = "\033[2J中文" + std::string(150, 'x');
  Record record{.complete = true,
                .results = {timed(nasty, 12345.6, 0.25), timed("b", 0.0123, 0.001)}};
  record.results[0].submission.author = nasty;
  record.results[0].cases[0].id = nasty;
  record.results[1].task = "robust_scale_gate";
  record.results[1].cases.push_back(
      {.id = "x", .verdict = Verdict::kRuleViolation, .message = nasty, .printed = nasty});
  Page page(/*colour=*/false);
  add_heading(page, record);
  for (const Result& result : record.results) add_result(page, result, false);
  add_ranking(page, record.results, true);
  add_summary(page, record);
  EXPECT_EQ(page.text().find('\033'), std::string::npos);
  for (const std::string& line : split(page.text(), '\n'))
    EXPECT_LE(display_width(line), kPageWidth) << line;
  EXPECT_TRUE(has(page.text(), "12346x ±25%"));
  EXPECT_TRUE(has(page.text(), "no edge checks"));
}

}  // namespace
}  // namespace kjudge::testing
