#include "contest/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "problem/json_values.hpp"
#include "report/leaderboard/board_groups.hpp"
#include "run/device_choice.hpp"
#include "run/python_starter.hpp"
#include "run/starter.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

std::string text_of(const json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void add_tensors(const Task& task, Statement& statement) {
  const json contract = json::parse(task.contract);
  for (const std::string role : {"input", "output"}) {
    for (const json& tensor : contract.at(role + 's')) {
      std::vector<std::string> sizes;
      for (const json& size : tensor.at("shape")) sizes.push_back(text_of(size));
      const json* dtype = member(tensor, "dtype");
      statement.tensors.push_back({text_of(tensor.at("name")), role, '[' + join(sizes, ", ") + ']',
                                   dtype == nullptr ? "" : text_of(*dtype)});
    }
  }
  statement.conditions = {"A case's shape is " + task.axes};
  if (const json* rules = member(contract, "requires")) {
    for (const json& rule : *rules)
      statement.conditions.push_back(text_of(rule.is_object() ? rule.at("condition") : rule));
  }
}

std::string describe_inputs(const Task& task, const Case& spec) {
  std::vector<std::string> parts{format_shape(spec.shape), std::string(dtype_name(spec.dtype)),
                                 std::string(distribution_name(spec.distribution))};
  for (size_t i = 0; i < spec.params.size(); ++i)
    parts.push_back(fmt::format("{}={}", task.parameters[i].name, spec.params[i]));
  if (const std::optional<Tolerance>& own = spec.tolerance) {
    parts.push_back(fmt::format("within {} times the bound + {} + {} times the right value",
                                own->scale, own->atol, own->rtol));
  }
  return join(parts, ", ");
}

/// "cpu", "cuda", or "auto" if the rules leave it open.
std::string device_of(const Contest& contest) {
  return contest.device.empty() ? "auto" : parse_device(contest.device).kind;
}

void add_task(const ProblemSpec& problem, const Task& task, const std::string& judged_on,
              Statement& statement) {
  statement.formula = task.formula;
  add_tensors(task, statement);
  for (size_t i = 0; i < task.parameters.size(); ++i)
    statement.parameters.push_back(describe_parameter(task, i));
  statement.bound = "Each element is held against the reference's answer in float64. ";
  statement.bound +=
      task.bound.empty()
          ? "The reference gives its bound, which allows for rounding."
          : fmt::format("Its bound, before the rounding to a 16-bit dtype, is {}.", task.bound);
  for (const auto& [device, extension] : {std::pair("cuda", ".cu"), std::pair("cpu", ".cpp")}) {
    if (judged_on != "auto" && judged_on != device) continue;
    if (std::ranges::none_of(problem.modules, [name = device](const ModuleSpec& one) {
          return one.device == name && !one.source.empty() &&
                 (one.role == "starter" || one.role == "baseline");
        }))
      continue;
    statement.starters.push_back({problem.name + extension,
                                  std::string_view(device) == "cpu" ? "cpp" : "cuda",
                                  starter_source(problem, device)});
  }
}

void add_reference(const ModelSpec& model, Statement& statement) {
  const std::string& source = model.file.source;
  statement.references = {{fs::path(model.file.path).filename(), "python", source}};
  statement.starters = {{statement.name + ".py", "python", renamed(source, "Model", "ModelNew")}};
  statement.bound = fmt::format(
      "The model runs in {} mode. Its answer in float64 is the right one, and an entry may be off "
      "by a small multiple of the reference's own rounding error. Integers must be equal.",
      model.mode);
}

/// The one that the board's results were judged in, if the task takes it.
std::optional<kj_dtype> dtype_of(const BoardKey& key, const ProblemSpec& problem) {
  if (!problem.contract || !key.own_cases) return std::nullopt;
  for (const kj_dtype dtype : problem.contract->dtypes) {
    if (dtype_name(dtype) == key.dtype) return dtype;
  }
  return std::nullopt;
}

}  // namespace

Statement statement_of(const Selection& selection, const Contest& contest) {
  const ProblemSpec& problem = *selection.problem;
  Statement statement{.name = problem.name};
  if (problem.contract) {
    add_task(problem, *problem.contract, device_of(contest), statement);
  } else if (problem.model) {
    add_reference(*problem.model, statement);
  }
  const auto add_case = [&](StatementCase one, bool hidden) {
    statement.hidden_cases += hidden ? 1 : 0;
    if (!hidden) statement.cases.push_back(std::move(one));
  };
  for (const Case& spec : selection.config.cases) {
    const char* of_reference = spec.timed ? "those of get_inputs" : "a variant of those";
    add_case({spec.id, !spec.timed,
              problem.contract ? describe_inputs(*problem.contract, spec) : of_reference},
             spec.hidden);
  }
  if (const ContestProblem* given = contest.find(problem.name)) {
    statement.title = given->title;
    statement.description = given->description;
    for (const ResizedReference& one : given->resized)
      add_case({one.id, false, "those of get_inputs, at these sizes"}, one.hidden);
  }
  return statement;
}

void add_statements(Leaderboard& leaderboard, const Contest& contest) {
  const Catalog catalog = contest.catalog({});
  for (Division& division : leaderboard.divisions) {
    if (division.standings.empty() && division.device.empty())
      division.device = device_of(contest) == "cpu" ? "cpu" : "cuda";
    for (Board& board : division.boards) {
      const BoardKey& key = board.key;
      const ProblemPtr problem = catalog.named(key.task);
      const bool fits =
          contest.problems.empty()
              ? key.own_cases && key.version.value_or(TaskVersion()) == TaskVersion()
              : key.reference_sha256.empty() || std::ranges::any_of(board.results, is_contests_own);
      if (!board.in_standings || !problem || !fits) continue;
      const std::vector<Selection> all{{problem, own_config(*problem, dtype_of(key, *problem))}};
      const std::vector<std::string> suites = suite_names(all.front().config);
      std::string suite = key.suite;
      if (suite.empty()) suite = division.device == "cuda" ? "full" : "quick";
      if (std::ranges::count(suites, suite) == 0) continue;
      board.statement = statement_of(select_cases(all, {}, suite).front(), contest);
      if (!board.statement->title.empty()) board.title = board.statement->title;
    }
  }
}

}  // namespace kjudge
