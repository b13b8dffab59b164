#include "report/describe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "support/text.hpp"

namespace kjudge {
namespace {

std::string clock_range(int64_t least, int64_t most) {
  return least == most ? fmt::format("{} MHz", most) : fmt::format("{} to {} MHz", least, most);
}

std::string throttle_warning(const std::string& reason) {
  if (reason == "power") {
    return "The GPU slowed its clocks to keep within its power limit. Let it rest and run again, "
           "or ask its administrator to lock the clocks lower.";
  }
  if (reason == "thermal")
    return "The GPU slowed its clocks because it was hot. Let it cool, and run again.";
  return "The GPU's hardware slowed its clocks. Check its power supply and cooling with "
         "`nvidia-smi -q -d PERFORMANCE`.";
}

double mean_share(const Result& result, double (*share_of)(const Timing&)) {
  double logs = 0;
  double count = 0;
  for (const CaseResult& one : result.cases) {
    if (!one.timing || share_of(*one.timing) == 0) continue;
    logs += std::log(share_of(*one.timing));
    ++count;
  }
  return result.speedup && count > 0 ? std::exp(logs / count) : 0;
}

}  // namespace

Cell verdict_cell(Verdict verdict, bool weak) {
  if (weak) return {fmt::format("{} (weak)", verdict_name(verdict)), Ink::kCaution};
  Ink ink = is_failure(verdict) ? Ink::kBad : Ink::kCaution;
  if (verdict == Verdict::kAccepted) ink = Ink::kGood;
  return {std::string(verdict_name(verdict)), ink};
}

Cell verdict_cell(const Result& result) { return verdict_cell(result.verdict, is_weak(result)); }

std::string weak_note(const Result& result) {
  if (result.message.starts_with("the problem is weak"))
    return 'T' + result.message.substr(1) + '.';
  return "The problem is weak, so no speedup counts" +
         (result.message.empty() ? "." : ": " + result.message);
}

double overall_share(const Result& result) {
  return mean_share(result, [](const Timing& timing) { return timing.share_of_floor; });
}

double overall_binding_share(const Result& result) { return mean_share(result, binding_share); }

std::string overall_share_figure(const Result& result) {
  return percent(overall_binding_share(result));
}

std::string short_submission_name(const std::string& name, bool is_swept, size_t width) {
  const std::string text = printable(name);
  const size_t macros = is_swept ? std::min(text.rfind('['), text.size()) : text.size();
  return shorten_start(text.substr(0, macros), width) + text.substr(macros);
}

std::vector<CaseGroup> unaccepted_cases(const Result& result) {
  constexpr size_t kMostIds = 8;
  std::vector<CaseGroup> groups;
  std::map<std::pair<Verdict, std::string_view>, std::vector<std::string>> ids;
  for (const CaseResult& one : result.cases) {
    if (one.verdict == Verdict::kAccepted) continue;
    std::vector<std::string>& alike = ids[{one.verdict, one.message}];
    if (alike.empty()) groups.push_back({&one, ""});
    alike.push_back(one.id);
  }
  for (CaseGroup& group : groups)
    group.ids = first_few(ids[{group.first->verdict, group.first->message}], kMostIds, ", ");
  std::ranges::stable_sort(groups, std::greater(),
                           [](const CaseGroup& group) { return group.first->verdict; });
  return groups;
}

std::string platform_note(const Result& result) {
  if (!result.platform) return "";
  const auto& [name, passes, decides] = *result.platform;
  if (!passes) return fmt::format("No answer got as far as {}'s own check.", name);
  if (decides) {
    return fmt::format("{}'s own check {} it, and decides in place of ours.", name,
                       *passes ? "passes" : "fails");
  }
  if (!*passes) return fmt::format("{}'s own check would fail it.", name);
  const bool has_gaps = !result.not_run.empty() || result.verdict == Verdict::kJudgeError;
  return fmt::format("{}'s own check would pass it{}.", name,
                     has_gaps ? ", as far as it was judged" : "");
}

std::vector<std::string> settings_notes(const Result& result) {
  // The edge checks that are made from a case share its settings.
  std::set<std::string> seen;
  std::vector<std::string> notes;
  for (const bool edge_check : {false, true}) {
    for (const CaseResult& one : result.cases) {
      if (one.edge_check != edge_check || !one.settings) continue;
      if (edge_check && one.verdict == Verdict::kAccepted) continue;
      std::vector<std::string> settings;
      for (const auto& [name, value] : *one.settings)
        settings.push_back(fmt::format("{}={}", name, value));
      const auto in_id = [&](const std::string& text) {
        return one.id.find(text) != std::string::npos;
      };
      const std::string text = join(settings, ", ");
      if (seen.insert(text).second && !std::ranges::all_of(settings, in_id))
        notes.push_back(fmt::format("{} has {}", one.id, text));
    }
  }
  return notes;
}

std::string result_title(const Result& result) {
  std::string text = fmt::format("{}: {}", result.task, result.submission.name);
  if (!result.suite.empty()) text += ", suite " + result.suite;
  if (!result.config.empty() && result.config != "builtin")
    text += " of " + split(result.config, '/').back();
  if (result.baseline) text += fmt::format(", over the {} baseline", *result.baseline);
  if (result.backward == true) text += ", forward and backward";
  if (!result.edge_checks) text += ", no edge checks";
  const auto own_bound = [](const CaseResult& one) { return one.tolerance.has_value(); };
  if (std::ranges::any_of(result.cases, own_bound)) text += ", the config's own tolerance";
  if (!result.sanitizers.empty()) text += ", with " + join(result.sanitizers, " and ");
  return text;
}

std::string describe_device(const Record& record) {
  const Environment& machine = record.environment;
  return fmt::format("{} ({}, {})", machine.device_name, machine.device,
                     record.timing_method.empty() ? "no timing method" : record.timing_method);
}

std::string describe_conditions(const Conditions& conditions) {
  return fmt::format("{}, memory {}, up to {} °C",
                     clock_range(conditions.min_clock_mhz, conditions.max_clock_mhz),
                     clock_range(conditions.min_memory_clock_mhz, conditions.max_memory_clock_mhz),
                     conditions.max_temperature_c);
}

std::vector<std::string> run_warnings(const Record& record) {
  constexpr double kSteadyShare = 0.95;
  std::vector<std::string> warnings;
  if (!record.complete)
    warnings.emplace_back("The run was cut short, so these results are incomplete.");
  if (!record.conditions) return warnings;
  const Conditions& seen = *record.conditions;
  if (seen.other_processes > 0) {
    warnings.push_back(fmt::format(
        "The GPU had {} during the run. Stop what `nvidia-smi` lists, or choose another GPU with "
        "--device cuda:N.",
        counted(seen.other_processes, "other user")));
  }
  for (const std::string& reason : seen.throttle_reasons)
    warnings.push_back(throttle_warning(reason));
  const auto moved = [](int64_t least, int64_t most) {
    return static_cast<double>(least) < kSteadyShare * static_cast<double>(most);
  };
  if (seen.throttle_reasons.empty() &&
      (moved(seen.min_clock_mhz, seen.max_clock_mhz) ||
       moved(seen.min_memory_clock_mhz, seen.max_memory_clock_mhz))) {
    warnings.push_back(fmt::format(
        "The GPU's clocks moved during the run: {}. Compare kernels with `kjudge compare --task`, "
        "which interleaves them, or ask its administrator to lock the clocks.",
        describe_conditions(seen)));
  }
  return warnings;
}

}  // namespace kjudge
