// The JSON of comparisons and leaderboards, and Google Benchmark's. The field names are public.
#include <fmt/core.h>

#include "record/encode.hpp"
#include "report/compare/changes.hpp"
#include "report/leaderboard/leaderboard.hpp"
#include "report/writers/formats.hpp"
#include "support/text.hpp"

namespace kjudge {

void fields(auto& visit, Change& it) {
  visit("outcome", std::string(outcome_name(it.outcome)));
  visit("ratio", it.ratio);
  visit("ratio_ci", it.ratio_ci);
}

void fields(auto& visit, CaseChange& it) {
  visit("id", it.id);
  fields(visit, it.change);
  visit("old_us", it.old_us);
  visit("new_us", it.new_us);
  visit("old_verdict", it.old_verdict);
  visit("new_verdict", it.new_verdict);
  visit("message", it.message);
}

void fields(auto& visit, TaskChange& it) {
  visit("task", it.task);
  visit("old_submission", it.old_submission);
  visit("new_submission", it.new_submission);
  fields(visit, it.change);
  visit("old_verdict", it.old_verdict);
  visit("new_verdict", it.new_verdict);
  visit("message", it.message);
  visit("weak", it.weak);
  visit("passed_checks", it.passed_checks);
  visit("cases", it.cases);
}

void fields(auto& visit, Changes& it) {
  visit("regressed", it.regressed);
  fields(visit, it.overall);
  visit("old_device", it.old_device);
  visit("new_device", it.new_device);
  visit("interleaved", it.interleaved);
  visit("threshold", it.threshold);
  visit("drift", it.drift);
  visit("decisions", it.decisions);
  visit("warnings", it.warnings);
  visit("tasks", it.tasks);
}

void fields(auto& visit, Rank& it) {
  visit("rank", it.rank);
  visit("tied", it.tied);
}

void fields(auto& visit, Histogram& it) {
  visit("low_us", it.low_us);
  visit("high_us", it.high_us);
  visit("counts", it.counts);
}

void fields(auto& visit, CaseSummary& it) {
  visit("id", it.id);
  visit("verdict", it.verdict);
  visit("message", it.message);
  visit("max_error", it.max_error);
  visit("mean_error", it.mean_error);
  visit("time_us", it.time_us);
  visit("baseline_us", it.baseline_us);
  visit("speedup", it.speedup);
  visit("share_of_floor", it.share_of_floor);
  visit("bandwidth_gb_s", it.bandwidth_gb_s);
  visit("histogram", it.histogram);
}

void fields(auto& visit, RankedResult& it) {
  visit.flatten("rank", it.place);
  visit("author", it.author);
  visit("submission", it.submission);
  visit("verdict", it.verdict);
  visit("message", it.message);
  if (it.weak) visit("weak", true);
  visit("speedup", it.speedup);
  visit("speedup_ci", it.speedup_ci);
  visit("share_of_floor", it.share_of_floor);
  visit("points", it.points);
  visit("has_prompt", it.has_prompt);
  visit("record", it.record);
  visit("started_at", it.started_at);
  visit("passed_checks", it.passed_checks);
  visit("unlisted_cases", it.unlisted_cases);
  visit("notes", it.notes);
  visit("cases", it.cases);
}

void fields(auto& visit, Attempt& it) {
  visit("board", it.board);
  visit("entry", it.result);
  visit("submissions", it.submissions);
}

void fields(auto& visit, Standing& it) {
  fields(visit, it.place);
  visit("author", it.author);
  visit("solved", it.solved);
  visit("points", it.points);
  visit("prompts", it.prompts);
  visit("speedup", it.speedup);
  visit("speedup_ci", it.speedup_ci);
  visit("fast_p", it.fast_p);
  visit("attempts", it.attempts);
}

void fields(auto& visit, TaskVersion& it) {
  visit("task_reference_sha256", it.reference_sha256);
  visit("task_baseline_sha256", it.baseline_sha256);
}

// append_list writes the long lists of a Board, a Division and a Leaderboard.

void fields(auto& visit, Board& it) {
  visit("name", it.name);
  visit("task", it.key.task);
  visit("reference_sha256", it.key.reference_sha256);
  if (it.key.version) fields(visit, *it.key.version);
  visit("suite", it.key.suite);
  visit("timed_cases", it.key.timed_cases);
  visit("edge_checks", it.key.edge_checks);
  visit("in_standings", it.in_standings);
}

void fields(auto& visit, Division& it) {
  visit("device", it.device);
  visit("device_name", it.device_name);
  visit("timing_method", it.timing_method);
  visit("problem_count", it.problem_count);
  visit("tie_threshold", it.tie_threshold);
}

void fields(auto& visit, Leaderboard& it) {
  visit("title", it.rules.title);
  visit("order", std::string(it.rules.by_speed ? "speed" : "contest"));
  visit("p_values", it.rules.p_values);
  visit("submissions", it.submissions);
  visit("damaged", it.damaged);
}

namespace {

constexpr int kReportVersion = 1;

/// "kjudge" comes first, so that a search for records knows to pass over the file.
Json report(const char* kind, const Json& content) {
  Json json{{"kjudge", kind}, {"schema_version", kReportVersion}};
  json.update(content);
  return json;
}

std::string indented(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

void append(std::string& text, const Board& board);
void append(std::string& text, const Division& division);
void append(std::string& text, const auto& item) { text += compact(encode(item)); }

/// Adds a member to the object that ends the text. An item is encoded, written to its line and
/// forgotten, since a tree of them all would take ten times the memory.
void append_list(std::string& text, const char* key, const auto& items) {
  text.pop_back();
  text += fmt::format(",\"{}\":[", key);
  for (const auto& item : items) {
    text += &item == items.data() ? "\n" : ",\n";
    append(text, item);
  }
  text += "]}";
}

void append(std::string& text, const Board& board) {
  text += compact(encode(board));
  append_list(text, "entries", board.results);
}

void append(std::string& text, const Division& division) {
  text += compact(encode(division));
  append_list(text, "standings", division.standings);
  append_list(text, "boards", division.boards);
}

/// compare.py wants a positive cpu_time too, and the host's time is no part of the measurement.
Json benchmark_of(const std::string& name, const Timing& timing, bool weak) {
  Json json{{"name", name},
            {"run_name", name},
            {"run_type", "iteration"},
            {"repetitions", 1},
            {"repetition_index", 0},
            {"threads", 1},
            {"iterations", std::max<size_t>(timing.samples.time_us.size(), 1)},
            {"real_time", timing.time_us},
            {"cpu_time", timing.time_us},
            {"time_unit", "us"}};
  if (weak) {
    json["label"] = "weak";
  } else {
    json["speedup"] = timing.speedup;
  }
  const auto add_if_known = [&](const char* key, double value) {
    if (value > 0 && std::isfinite(value)) json[key] = value;
  };
  add_if_known("bytes_per_second", timing.bandwidth_gb_s * 1e9);
  add_if_known("items_per_second", timing.elements_per_s);
  add_if_known("share_of_floor", timing.share_of_floor);
  return json;
}

}  // namespace

bool is_report(std::string_view text) {
  text = trim(text);
  return text.starts_with('{') && trim(text.substr(1)).starts_with("\"kjudge\":");
}

std::string format_json(const Changes& changes) {
  return indented(report("comparison", encode(changes)));
}

std::string format_json(const Leaderboard& leaderboard) {
  std::string text = compact(report("leaderboard", encode(leaderboard)));
  append_list(text, "divisions", leaderboard.divisions);
  text += '\n';
  return text;
}

std::string format_gbench(const Record& record) {
  Json benchmarks = Json::array();
  for (const Result& result : record.results) {
    for (const CaseResult& one : result.cases) {
      // A submission that failed has no speed to track, even on the cases that it passed.
      if (!one.timing || result.verdict != Verdict::kAccepted) continue;
      benchmarks.push_back(
          benchmark_of(fmt::format("{}/{}/{}/manual_time", printable(result.task),
                                   printable(one.id), printable(result.submission.name)),
                       *one.timing, is_weak(result)));
    }
  }
  const Environment& machine = record.environment;
  const Json context{{"date", record.started_at},
                     {"executable", "kjudge"},
                     {"json_schema_version", 1},
                     {"kjudge_device", fmt::format("{} ({})", machine.device_name, machine.device)},
                     {"kjudge_timing_method", record.timing_method},
                     {"kjudge_seed", std::to_string(record.seed)}};
  return indented({{"kjudge", "gbench"}, {"context", context}, {"benchmarks", benchmarks}});
}

}  // namespace kjudge
