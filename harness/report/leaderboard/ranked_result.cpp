#include "report/leaderboard/ranked_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "record/case_identity.hpp"
#include "record/entrants_view.hpp"
#include "record/problem_version.hpp"
#include "report/describe.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kBins = 16;
constexpr int64_t kMostListedFailures = 5;
constexpr size_t kMostMessageBytes = 1000;

// GPUCodeForces gives base points for what a submission's evaluation covers.
constexpr int64_t kReferencePoints = 2;
constexpr int64_t kTimePoints = 5;
constexpr int64_t kThroughputPoints = 4;
constexpr int64_t kBandwidthPoints = 3;

size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

/// The message, cut between two characters if it is long.
std::string brief(const std::string& message) {
  if (message.size() <= kMostMessageBytes) return message;
  size_t end = kMostMessageBytes;
  while (end > 0 && (message[end] & 0xC0) == 0x80) --end;
  return message.substr(0, end) + "...";
}

/// Five digits are more than any measurement here has, and a third of a double's in a file.
std::optional<double> rounded(double value) {
  if (value == 0 || !std::isnormal(value)) return value;
  const double scale = std::pow(10, 4 - std::floor(std::log10(std::abs(value))));
  return std::isfinite(scale) ? std::round(value * scale) / scale : value;
}

std::optional<double> if_known(double value) { return value == 0 ? std::nullopt : rounded(value); }

/// The slowest sample in fifty is left out of the range, or one delay would flatten the rest.
std::optional<Histogram> histogram_of(std::vector<double> samples) {
  if (samples.empty()) return std::nullopt;
  const auto high = samples.end() - 1 - std::ssize(samples) / 50;
  std::ranges::nth_element(samples, high);
  Histogram histogram{std::ranges::min(samples), *high, std::vector<int64_t>(kBins)};
  const double width = histogram.high_us - histogram.low_us;
  for (const double sample : samples) {
    const double share = width > 0 ? (sample - histogram.low_us) / width : 0.5;
    ++histogram.counts[static_cast<size_t>(std::min(share * kBins, kBins - 1.0))];
  }
  return histogram;
}

CaseSummary summary_of(const CaseResult& one) {
  CaseSummary summary{.id = one.id, .hidden = one.hidden == true, .verdict = one.verdict};
  if (summary.hidden) return summary;  // an entry can spell a size in its time
  if (!one.message.empty()) summary.message = brief(one.message);
  if (one.errors) {
    summary.max_error = rounded(one.errors->max_error);
    summary.mean_error = rounded(one.errors->mean_error);
  }
  if (const std::optional<Timing>& timing = one.timing) {
    summary.time_us = rounded(timing->time_us);
    summary.baseline_us = rounded(timing->baseline_us);
    summary.speedup = rounded(timing->speedup);
    summary.share_of_floor = if_known(timing->share_of_floor);
    summary.bandwidth_gb_s = if_known(timing->bandwidth_gb_s);
    summary.histogram = histogram_of(timing->samples.time_us);
    summary.floor_us = if_known(timing->floor_us);
    summary.roofline_us = if_known(timing->roofline_us.value_or(0));
    summary.share_of_roofline = if_known(timing->share_of_roofline.value_or(0));
    summary.host_us = if_known(timing->host_us);
    summary.held = timing->held;
    summary.wall_us = if_known(timing->wall_us.value_or(0));
    summary.baseline_wall_us = if_known(timing->baseline_wall_us.value_or(0));
  }
  return summary;
}

std::optional<double> share_of_roofline(const Result& result) {
  const auto has_one = [](const CaseResult& one) { return one.timing && one.timing->roofline_us; };
  return if_known(std::ranges::any_of(result.cases, has_one) ? overall_binding_share(result) : 0);
}

std::string describe_settings(const Result& result) {
  constexpr size_t kMostWidth = 200;
  std::map<std::string, std::vector<std::string>> values;
  for (const CaseResult& one : result.cases) {
    if (one.edge_check || one.hidden == true || !one.settings) continue;
    for (const auto& [name, value] : *one.settings) {
      if (std::ranges::count(values[name], value) == 0) values[name].push_back(value);
    }
  }
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const auto& [name, taken] : values) parts.push_back(name + "=" + join(taken, ","));
  return shorten(printable(join(parts, " ")), kMostWidth);
}

BoardKey board_key_of(const Record& record, const Result& result) {
  BoardKey key{.device = record.environment.device,
               .device_name = record.environment.device_name,
               .timing_method = record.timing_method,
               .task = result.task,
               .reference_sha256 = pytorch_reference_hash(result),
               .suite = result.suite,
               .terms = terms_of(result),
               .settings = describe_settings(result)};
  if (result.reference_sha256 || result.baseline_sha256)
    key.version = {result.reference_sha256.value_or(""), result.baseline_sha256.value_or("")};
  // A contest's problem keeps its name when its reference changes, as a task does.
  if (result.problem && result.problem->code_sha256.empty() && !key.reference_sha256.empty())
    key.version = {result.reference_sha256.value_or(key.reference_sha256), ""};
  key.has_hidden_cases = has_hidden_cases(result);
  // The hashes are sums, so that the cases' order does not matter.
  for (const std::string& id : result.not_run) key.ids_hash += hash_of(id);
  for (const CaseResult& one : result.cases) {
    ++(one.edge_check ? key.edge_checks : key.timed_cases);
    key.ids_hash += hash_of(one.id);
    // A PyTorch reference's edge check is known by its id: if the reference refuses it, it has no
    // inputs.
    const bool by_id = !key.reference_sha256.empty() && one.edge_check;
    std::string identity = by_id ? one.id : case_identity(one);
    if (one.tolerance) {
      for (const auto& [name, value] : *one.tolerance)
        identity += fmt::format(" {}={}", name, value);
    }
    if (has_known_inputs(one)) key.case_hashes.push_back(static_cast<uint32_t>(hash_of(identity)));
    // A case that failed before it had inputs still has its settings, which keep it off other
    // boards.
    if (one.settings && !one.edge_check) {
      key.case_hashes.push_back(
          static_cast<uint32_t>(hash_of(describe_shape({.settings = one.settings}))));
    }
    if (!one.edge_check && one.verdict == Verdict::kSkipped) identity += " skipped";
    key.cases_hash += hash_of(identity);
    if (!one.edge_check && one.hidden != true && key.dtype.empty()) key.dtype = one.dtype;
  }
  key.own_cases = result.config == "builtin";
  std::ranges::sort(key.case_hashes);
  return key;
}

int64_t points_of(const Result& result) {
  if (result.verdict != Verdict::kAccepted) return 0;
  const auto reports = [&](double Timing::*figure) {
    return std::ranges::any_of(result.cases, [&](const CaseResult& one) {
      return one.timing && (*one.timing).*figure > 0;
    });
  };
  return kReferencePoints + (reports(&Timing::time_us) ? kTimePoints : 0) +
         (reports(&Timing::elements_per_s) ? kThroughputPoints : 0) +
         (reports(&Timing::bandwidth_gb_s) ? kBandwidthPoints : 0);
}

void add_cases(const Result& result, RankedResult& ranked) {
  int64_t failures = 0;
  ranked.unlisted_cases = std::ssize(result.not_run);
  for (const CaseResult& one : result.cases) {
    if (one.edge_check && one.verdict == Verdict::kAccepted) {
      ++ranked.passed_checks;
    } else if (one.verdict != Verdict::kAccepted && ++failures > kMostListedFailures) {
      ++ranked.unlisted_cases;
    } else {
      ranked.cases.push_back(summary_of(one));
    }
    for (const std::string& warning : one.warnings) {
      if (std::ranges::count(ranked.notes, brief(warning)) == 0)
        ranked.notes.push_back(brief(warning));
    }
  }
  ranked.cases.shrink_to_fit();
}

}  // namespace

std::vector<RankedResult> summarize_results(const Record& record, const std::string& file_name) {
  std::vector<RankedResult> summaries;
  for (const Result& whole : record.results) {
    // Only the key and the points come from the whole result. No report shows the key's hashes.
    std::optional<Result> view;
    const Result& result = has_hidden_cases(whole) ? view.emplace(entrants_view(whole)) : whole;
    const SubmissionRecord& submission = result.submission;
    RankedResult ranked{.author = std::string(trim(submission.author)),
                        .submission = submission.name,
                        .verdict = result.verdict,
                        .message = brief(result.message),
                        .weak = is_weak(result),
                        .speedup = result.speedup,
                        .speedup_ci = result.speedup_ci,
                        .share_of_floor = if_known(overall_share(result)),
                        .share_of_roofline = share_of_roofline(result),
                        .points = points_of(whole),
                        .has_prompt = submission.has_prompt == true,
                        .record = file_name,
                        .started_at = record.started_at,
                        .submitted_at = submission.submitted_at.value_or(record.started_at),
                        .notes = run_warnings(record),
                        .problem = result.problem,
                        .platform = result.platform,
                        .macros = submission.macros,
                        .own_kernel = result.own_kernel,
                        .allclose = result.allclose,
                        .code_sketch = submission.code_sketch.value_or(""),
                        .key = board_key_of(record, whole),
                        .device_uuid = record.environment.device_uuid};
    if (const double wall = result.wall_speedup.value_or(0);
        result.speedup && wall > 0 && std::isfinite(wall)) {
      ranked.wall_speedup = wall;
      ranked.wall_speedup_ci = result.wall_speedup_ci.value_or(Interval{wall, wall});
    }
    if (!ranked.key.reference_sha256.empty())
      ranked.reference_folder = (std::filesystem::path(".") / result.config).parent_path();
    if (result.own_kernel == false)
      ranked.notes.emplace_back("It launched no kernel of its own, and only called PyTorch.");
    add_cases(result, ranked);
    const TaskVersion version = ranked.key.version.value_or(TaskVersion());
    ranked.fingerprint = hash_of(fmt::format(
        "{:?} {:?} {:?} {:?} {:?} {:?} {:?} {:?} {:?} {:?} {} {} {} {}", record.run_id,
        record.started_at, describe_device(record), result.task, ranked.author, ranked.submission,
        submission.source_sha256, result.config_sha256, version.reference_sha256,
        version.baseline_sha256, verdict_name(result.verdict), result.speedup.value_or(0),
        ranked.key.cases_hash, join(describe_terms(ranked.key.terms), ",")));
    summaries.push_back(std::move(ranked));
  }
  return summaries;
}

}  // namespace kjudge
