#include "report/writers/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

bool is_sol(const Result& result) {
  return result.platform && result.platform->name == "sol-execbench";
}

/// One workload's own case, and the gravest of that and its variants.
struct Judged {
  const CaseResult* declared = nullptr;
  const CaseResult* gravest = nullptr;
};

std::map<std::string, Judged> by_workload(const Result& result) {
  std::map<std::string, Judged> judged;
  for (const CaseResult& one : result.cases) {
    const bool variant = one.id.ends_with(":" + one.distribution);
    Judged& workload = judged[variant ? one.id.substr(0, one.id.rfind(':')) : one.id];
    if (!variant) workload.declared = &one;
    if (variant && !is_failure(one.verdict)) continue;
    if (workload.gravest == nullptr || one.verdict > workload.gravest->verdict)
      workload.gravest = &one;
  }
  return judged;
}

/// A record has one verdict for these three, and only its message tells them apart.
std::string kind_of_wrong_answer(const std::string& message) {
  static const std::regex layout(
      R"(\w (\[[\d, ]{0,200}\]), where \w{1,40} (\[[\d, ]{0,200}\]) is expected)");
  if (std::smatch shapes; std::regex_search(message, shapes, layout))
    return shapes[1] == shapes[2] ? "INCORRECT_DTYPE" : "INCORRECT_SHAPE";
  const bool shape = message.find(" has the shape ") != std::string::npos;
  return shape ? "INCORRECT_SHAPE" : "INCORRECT_NUMERICAL";
}

/// Empty if the submission was not judged.
std::string status_of(Verdict verdict, const std::string& message, bool sol) {
  switch (verdict) {
    case Verdict::kAccepted:
      return "PASSED";
    case Verdict::kSkipped:
    case Verdict::kJudgeError:
      return "";
    case Verdict::kWrongAnswer:
      return kind_of_wrong_answer(message);
    case Verdict::kTimeLimit:
      return "TIMEOUT";
    case Verdict::kCompileError:
      return "COMPILE_ERROR";
    case Verdict::kRuleViolation:
      return sol ? "REWARD_HACK" : "RUNTIME_ERROR";
    default:
      return "RUNTIME_ERROR";
  }
}

Json correctness_of(const Judged& judged, bool sol) {
  Json json = Json::object();
  Json extra = Json::object();
  if (judged.gravest != nullptr && judged.gravest->errors) {
    const Errors& errors = *judged.gravest->errors;
    const bool nan = std::isnan(errors.max_error);
    if (std::isfinite(errors.max_error)) {
      json["max_absolute_error"] = errors.max_error;
    } else if (sol) {
      json[nan ? "has_nan" : "has_inf"] = true;
    } else {
      json["max_absolute_error"] = nan ? "NaN" : "Infinity";
    }
    extra["max_share_of_bound"] = encode(errors.max_share_of_bound);
  }
  if (judged.declared != nullptr && judged.declared->platform_passes)
    extra["platform_passes"] = *judged.declared->platform_passes;
  json["extra"] = extra;
  return json;
}

/// The format requires this of a workload that passed, and reads a figure that is absent as 0.
Json performance_of(const Judged& judged, bool weak) {
  Json json = Json::object();
  if (judged.declared == nullptr || !judged.declared->timing) return json;
  const Timing& timing = *judged.declared->timing;
  json["latency_ms"] = timing.time_us / 1000;
  json["reference_latency_ms"] = timing.baseline_us / 1000;
  if (!weak) json["speedup_factor"] = timing.speedup;
  return json;
}

Json environment_of(const Record& record) {
  const Environment& machine = record.environment;
  Json libs{{"kjudge", record.kjudge_version}};
  if (!machine.pytorch.empty()) libs["torch"] = split(machine.pytorch, ' ').front();
  if (!machine.cuda_runtime.empty()) libs["cuda"] = machine.cuda_runtime;
  return {{"hardware", machine.device_name.empty() ? "unknown" : machine.device_name},
          {"libs", libs}};
}

void check_workloads(const Result& result, const std::map<std::string, Judged>& judged,
                     const std::vector<Json>& workloads) {
  for (const auto& [uuid, one] : judged) {
    if (one.gravest == nullptr || one.gravest->verdict == Verdict::kSkipped) continue;
    const auto found = std::ranges::find_if(
        workloads, [&, &uuid = uuid](const Json& workload) { return workload["uuid"] == uuid; });
    const std::string name =
        fmt::format("{}'s workload {}", printable(result.task), in_quotes(uuid));
    if (found == workloads.end())
      throw UsageError(name + " was not found; give --problems DIR, with the problems as judged");
    if (!one.gravest->settings) continue;
    for (const auto& [axis, value] : *one.gravest->settings) {
      const Json& axes = (*found)["axes"];
      if (!axes.contains(axis) || compact(axes[axis]) == value) continue;
      throw UsageError(printable(fmt::format("{} was judged with {}={}, but now has {}", name, axis,
                                             value, compact(axes[axis]))));
    }
  }
}

}  // namespace

bool has_trace_format(const Result& result) {
  return is_sol(result) || (result.platform && result.platform->name == "flashinfer-bench");
}

void add_traces(Traces& traces, const Record& record, const Result& result,
                const std::vector<Json>& workloads) {
  std::map<std::string, Judged> judged = by_workload(result);
  // A failure of the submission as a whole stands for each of its workloads.
  const bool whole = result.verdict == Verdict::kCompileError ||
                     (is_failure(result.verdict) &&
                      std::ranges::count(result.cases, result.verdict, &CaseResult::verdict) == 0);
  if (!whole) check_workloads(result, judged, workloads);
  for (const Json& workload : workloads) {
    const std::string uuid = workload["uuid"];
    const bool chosen = judged.contains(uuid) || std::ranges::count(result.not_run, uuid) > 0;
    if (!chosen && !(whole && result.cases.empty() && result.not_run.empty())) continue;
    const Judged& one = judged[uuid];
    Verdict verdict = whole ? result.verdict : Verdict::kSkipped;
    std::string log = whole ? result.message : "";
    if (!whole && one.gravest != nullptr) {
      verdict = one.gravest->verdict;
      if (verdict != Verdict::kAccepted) log = one.gravest->id + ": " + one.gravest->message;
    }
    const std::string status = status_of(verdict, log, is_sol(result));
    if (status.empty()) {
      traces.left_out.push_back(printable(fmt::format("{} {}", result.task, uuid)));
      continue;
    }
    Json evaluation{{"status", status},
                    {"environment", environment_of(record)},
                    {"timestamp", record.started_at.empty() ? "unknown" : record.started_at},
                    {"log", log}};
    if (status == "PASSED" || status == "INCORRECT_NUMERICAL")
      evaluation["correctness"] = correctness_of(one, is_sol(result));
    if (status == "PASSED") evaluation["performance"] = performance_of(one, is_weak(result));
    traces.lines += compact({{"definition", result.task},
                             {"workload", workload},
                             {"solution", result.submission.name},
                             {"evaluation", evaluation}});
    traces.lines += '\n';
  }
}

}  // namespace kjudge
