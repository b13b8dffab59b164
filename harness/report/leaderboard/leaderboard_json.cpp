// A leaderboard as JSON. The field names are public.
#include <fmt/core.h>

#include "record/record_fields.hpp"
#include "report/leaderboard/leaderboard.hpp"
#include "report/writers/formats.hpp"
#include "report/writers/report_json.hpp"

namespace kjudge {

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
  visit("time_us", it.time_us);
  visit("baseline_us", it.baseline_us);
  visit("speedup", it.speedup);
  if (it.hidden) {  // the other fields tell of its inputs
    visit("hidden", true);
    return;
  }
  visit("message", it.message);
  visit("max_error", it.max_error);
  visit("mean_error", it.mean_error);
  visit("floor_us", it.floor_us);
  visit("roofline_us", it.roofline_us);
  visit("host_us", it.host_us);
  visit("held", it.held);
  visit("wall_us", it.wall_us);
  visit("baseline_wall_us", it.baseline_wall_us);
  visit("share_of_floor", it.share_of_floor);
  visit("share_of_roofline", it.share_of_roofline);
  visit("bandwidth_gb_s", it.bandwidth_gb_s);
  visit("histogram", it.histogram);
}

void fields(auto& visit, CopyOf& it) {
  visit("author", it.author);
  visit("submission", it.submission);
  visit("similarity", it.similarity);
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
  visit("wall_speedup", it.wall_speedup);
  visit("device_speedup", it.device_speedup);
  visit("platform", it.platform);
  visit("macros", it.macros);
  visit("own_kernel", it.own_kernel);
  visit("share_of_floor", it.share_of_floor);
  visit("share_of_roofline", it.share_of_roofline);
  visit("points", it.points);
  visit("has_prompt", it.has_prompt);
  visit("record", it.record);
  visit("started_at", it.started_at);
  visit("submitted_at", it.submitted_at);
  visit("copy_of", it.copy_of);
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

void fields(auto& visit, Terms& it) {
  if (!it.baseline.empty()) visit("baseline", it.baseline);
  if (it.backward) visit("backward", true);
  if (it.platform_decides) visit("platform_decides", true);
}

void fields(auto& visit, RunScore& it) {
  visit("run", it.run);
  visit("attempted", it.attempted);
  visit("samples", it.samples);
  visit("compiled", it.compiled);
  visit("correct", it.correct);
  visit("speedup", it.speedup);
  visit("fast_p", it.fast_p);
  visit("pass_at_k", it.pass_at_k);
}

void fields(auto& visit, LevelScores& it) {
  visit("level", static_cast<int64_t>(it.level));
  visit("name", it.name);
  visit("problem_count", it.problem_count);
  visit("dtype", it.dtype);
  fields(visit, it.terms);
  visit("k_values", it.k_values);
  visit("notes", it.notes);
  visit("runs", it.runs);
}

void fields(auto& visit, StatementTensor& it) {
  visit("name", it.name);
  visit("role", it.role);
  visit("shape", it.shape);
  visit("dtype", it.dtype);
}

void fields(auto& visit, StatementCase& it) {
  visit("id", it.id);
  visit("edge_check", it.edge_check);
  visit("inputs", it.inputs);
}

void fields(auto& visit, SourceFile& it) {
  visit("name", it.name);
  visit("language", it.language);
  visit("text", it.text);
}

void fields(auto& visit, Statement& it) {
  visit("name", it.name);
  visit("title", it.title);
  visit("description", it.description);
  visit("formula", it.formula);
  visit("tensors", it.tensors);
  visit("conditions", it.conditions);
  visit("parameters", it.parameters);
  visit("cases", it.cases);
  visit("hidden_cases", it.hidden_cases);
  visit("bound", it.bound);
  visit("references", it.references);
  visit("starters", it.starters);
}

// append_list writes the long lists of a Board, a Division and a Leaderboard.

void fields(auto& visit, Board& it) {
  visit("name", it.name);
  visit("title", it.title);
  visit("problem", it.problem);
  visit("task", it.key.task);
  visit("reference_sha256", it.key.reference_sha256);
  if (it.key.version) fields(visit, *it.key.version);
  visit("suite", it.key.suite);
  if (!it.key.dtype.empty()) visit("dtype", it.key.dtype);
  fields(visit, it.key.terms);
  if (!it.key.settings.empty()) visit("settings", it.key.settings);
  visit("timed_cases", it.key.timed_cases);
  visit("edge_checks", it.key.edge_checks);
  visit("in_standings", it.in_standings);
  visit("statement", it.statement);
}

void fields(auto& visit, Division& it) {
  visit("device", it.device);
  visit("device_name", it.device_name);
  visit("timing_method", it.timing_method);
  visit("problem_count", it.problem_count);
  visit("tie_threshold", it.tie_threshold);
  visit("levels", it.levels);
}

void fields(auto& visit, Leaderboard& it) {
  visit("title", it.rules.title);
  visit("order", std::string(it.rules.by_speed ? "speed" : "contest"));
  visit("rules", std::string(it.rules.kernelbench ? "kernelbench" : "default"));
  visit("rank_by", std::string(it.rules.by_wall ? "wall" : "device"));
  if (it.rules.require_own_kernel) visit("only_pytorch", it.only_pytorch);
  visit("p_values", it.rules.p_values);
  visit("submissions", it.submissions);
  visit("damaged", it.damaged);
}

namespace {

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

}  // namespace

std::string format_json(const Leaderboard& leaderboard) {
  std::string text = compact(report_json("leaderboard", encode(leaderboard)));
  append_list(text, "divisions", leaderboard.divisions);
  text += '\n';
  return text;
}

}  // namespace kjudge
