// What a leaderboard keeps of one result: little, so that a hundred thousand fit in memory.
#pragma once

#include "record/record.hpp"
#include "report/ranking.hpp"
#include "report/terms.hpp"

namespace kjudge {

/// The samples' distribution.
struct Histogram {
  double low_us = 0;
  double high_us = 0;
  std::vector<int64_t> counts;  ///< equal bins; the outer ones also hold what lies beyond
};

/// A timed case, or one that was not accepted.
struct CaseSummary {
  std::string id;
  bool hidden = false;  ///< it then has only a verdict
  Verdict verdict = Verdict::kAccepted;
  std::optional<std::string> message;
  std::optional<double> max_error;
  std::optional<double> mean_error;
  std::optional<double> time_us;
  std::optional<double> baseline_us;
  std::optional<double> speedup;
  std::optional<double> share_of_floor;
  std::optional<double> bandwidth_gb_s;
  std::optional<Histogram> histogram;
  std::optional<double> floor_us;
  std::optional<double> roofline_us;
  std::optional<double> share_of_roofline;
  std::optional<double> host_us;
  std::optional<bool> held;
  std::optional<double> wall_us;
  std::optional<double> baseline_wall_us;
};

/// The hashes of a task folder's sources.
struct TaskVersion {
  std::string reference_sha256;
  std::string baseline_sha256;

  auto operator<=>(const TaskVersion&) const = default;
};

/// What decides which results are ranked together.
struct BoardKey {
  std::string device;
  std::string device_name;
  std::string timing_method;
  std::string task;
  std::string reference_sha256;        ///< if the problem is a PyTorch reference
  std::optional<TaskVersion> version;  ///< absent if the record has no such hashes
  std::string suite;
  std::string dtype;
  Terms terms;
  std::string settings;  ///< for people, of the visible timed cases: "M=8 N=64,128"
  int64_t timed_cases = 0;
  int64_t edge_checks = 0;
  bool own_cases = false;  ///< the task's, and not those of a config
  bool has_hidden_cases = false;
  size_t cases_hash = 0;  ///< of every case's identity and tolerance
  size_t ids_hash = 0;    ///< of the cases' ids alone, which is all that is known of those not run
  std::vector<uint32_t> case_hashes;  ///< of each case's known inputs and settings, sorted
};

/// Another author's entry for the same problem, which came no later and has nearly the same code.
struct CopyOf {
  std::string author;
  std::string submission;
  double similarity = 0;  ///< from 0 to 1
};

struct RankedResult {
  std::string author;
  std::string submission;
  Verdict verdict = Verdict::kAccepted;
  std::string message;
  bool weak = false;              ///< it counts as solved, but has no speedup and no rank
  std::optional<double> speedup;  ///< the one that is ranked
  std::optional<Interval> speedup_ci;
  std::optional<double> wall_speedup;
  std::optional<Interval> wall_speedup_ci;
  std::optional<double> device_speedup;  ///< set once the wall time's has taken its place
  std::optional<double> share_of_floor;
  std::optional<double> share_of_roofline;  ///< if any case has a compute floor
  int64_t points = 0;                       ///< the contest's base points
  bool has_prompt = false;
  std::string record;  ///< its file's name
  std::string started_at;
  std::string submitted_at;  ///< started_at, if the record does not say
  int64_t passed_checks = 0;
  int64_t unlisted_cases = 0;  ///< failures beyond the first few, and cases that were not run
  std::vector<std::string> notes;
  std::vector<CaseSummary> cases;

  std::optional<Rank> place;  ///< on its board, if it is its author's best
  std::optional<CopyOf> copy_of;

  std::optional<ProblemRecord> problem;
  std::optional<PlatformRecord> platform;
  std::optional<std::map<std::string, std::string>> macros;
  std::optional<bool> own_kernel;
  std::optional<bool> allclose;
  std::string reference_folder;  ///< of a PyTorch reference, as the run named it
  std::string code_sketch;
  BoardKey key;
  std::string device_uuid;
  size_t fingerprint = 0;  ///< equal for two copies of one result
};

/// One for each of the record's results. The record must have been settled by open_record, or made
/// by this kjudge.
std::vector<RankedResult> summarize_results(const Record& record, const std::string& file_name);

}  // namespace kjudge
