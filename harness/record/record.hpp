// The result record: all that a run found. docs/record.md describes each field.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/environment.hpp"
#include "record/kernel_trace.hpp"
#include "record/verdict.hpp"

namespace kjudge {

inline constexpr int kRecordVersion = 1;

using Interval = std::array<double, 2>;

struct TensorRecord {
  std::string name;
  std::vector<int64_t> shape;
  std::string dtype;
};

/// Over every element of every checked call.
struct Errors {
  int64_t checked_calls = 0;
  double max_error = 0;
  double mean_error = 0;
  double max_share_of_bound = 0;
};

/// The first wrong element of the first wrong call.
struct Mismatch {
  std::string output;
  int64_t call = 0;  ///< counted from 1
  std::vector<int64_t> index;
  double got = 0;
  double expected = 0;
  double bound = 0;
  int64_t wrong_elements = 0;
  int64_t elements = 0;
  std::string pattern;
  std::optional<std::vector<int64_t>> smallest_shape;
};

struct Samples {
  std::vector<double> time_us;
  std::vector<double> baseline_us;
  std::vector<double> floor_us;
};

struct Timing {
  double time_us = 0;
  double baseline_us = 0;
  double floor_us = 0;
  double speedup = 0;
  Interval speedup_ci{};
  double share_of_floor = 0;
  double elements_per_s = 0;
  double bandwidth_gb_s = 0;
  double host_us = 0;
  bool held = false;
  /// Taken off each sample: how much longer the worker's timer reads than the checker's.
  std::optional<double> process_offset_us;
  /// A standard error of `time_us` that the samples do not show, since it moves them all alike.
  std::optional<double> placement_error_us;
  // From the call to its completion, by the host's clock and so with its launches.
  std::optional<double> wall_us;
  std::optional<double> baseline_wall_us;
  std::optional<double> wall_speedup;
  std::optional<Interval> wall_speedup_ci;
  // If the operations are counted. `floor_us` is the memory's floor alone.
  std::optional<std::string> flop_type;
  std::optional<double> tflop_s;
  std::optional<double> peak_tflop_s;  ///< measured only if the arithmetic could bind
  std::optional<double> compute_floor_us;
  std::optional<std::string> bound_by;  ///< "memory" or "compute"; absent if the peak is not known
  std::optional<double> roofline_us;    ///< the larger of the two floors
  std::optional<double> share_of_roofline;
  std::optional<KernelTrace> kernel_trace;
  std::string stopped_by;  ///< "interval" or "budget"
  Samples samples;
  bool interleaved = false;  ///< with the timing that it is compared with; never stored
};

struct CaseResult {
  std::string id;
  bool edge_check = false;
  std::optional<bool> hidden;  ///< true if entrants may not learn its inputs
  std::vector<int64_t> shape;
  std::vector<TensorRecord> inputs;
  std::optional<std::vector<int64_t>> axes;  ///< a task's sizes, if its inputs do not show them all
  std::map<std::string, double> params;
  std::string dtype;
  std::string distribution;
  std::optional<std::map<std::string, double>> tolerance;
  /// What sets a reference's sizes: the constants of --set, or a platform's own case. By name, each
  /// value as text.
  std::optional<std::map<std::string, std::string>> settings;
  uint64_t seed = 0;

  Verdict verdict = Verdict::kJudgeError;
  std::string message;
  std::vector<std::string> warnings;
  std::optional<int64_t> needed_bytes;
  std::optional<double> flops;  ///< of one call, if the contract or PyTorch counts them
  std::optional<Errors> errors;
  std::optional<Mismatch> mismatch;
  std::optional<bool> allclose;  ///< what the contest's check says of a Python entry's first call
  std::optional<bool> platform_passes;  ///< what the platform's own rule says of that call
  std::optional<Timing> timing;
  std::string printed;  ///< the end of what the submission printed
  std::string replay;
};

/// What ptxas says of one compiled kernel.
struct KernelResources {
  std::string name;
  int64_t registers = 0;
  int64_t spill_store_bytes = 0;
  int64_t spill_load_bytes = 0;
  int64_t shared_bytes = 0;
};

struct SubmissionRecord {
  std::string name;
  std::string author;
  std::string source;
  std::string source_sha256;
  std::string compiler;
  std::vector<std::string> flags;
  std::optional<std::map<std::string, std::string>> macros;  ///< its combination in a --sweep
  std::vector<KernelResources> kernels;
  std::optional<bool> has_prompt;  ///< whether a prompt.txt lies beside a submitted file
  std::optional<std::string> submitted_at;
  std::optional<std::string> code_sketch;  ///< nearly equal for a file and its copy
};

/// A digest of what a reference answers to some fixed inputs.
struct AnswerDigest {
  std::string inputs;     ///< their shapes and kinds
  bool declared = false;  ///< they have the ranks of the reference's own inputs
  std::string outputs;    ///< their shapes
  std::vector<double> digest;
};

/// What tells a problem from others, whatever its file and its folder are called.
struct ProblemRecord {
  std::string name;  ///< after its operator, or as the contest file names it
  /// Of its code, without comments, layout and names. Empty if a contest file gave the problem.
  std::string code_sha256;
  std::vector<AnswerDigest> answers;
};

/// What the platform that a problem comes from would say.
struct PlatformRecord {
  std::string name;
  std::optional<bool> passes;  ///< absent if no case got as far as an answer
  bool decides = false;        ///< its rule gave the verdict, in place of ours
};

/// One submission on one task.
struct Result {
  std::string task;
  std::optional<ProblemRecord> problem;
  SubmissionRecord submission;
  std::string suite;
  std::string config;
  std::string config_sha256;
  // Of a task folder's sources, and empty for a built-in task. A PyTorch reference is its own
  // config, and hashed as that.
  // "" says that the task is built in. An absent hash says nothing, and so matches any other.
  std::optional<std::string> reference_sha256;
  std::optional<std::string> baseline_sha256;
  // For a PyTorch reference. Results that differ in these, or in whose rule decided, are not alike.
  std::optional<std::string> baseline;  ///< "tf32" or "compile"; absent for eager
  std::optional<bool> backward;         ///< true if the gradients were checked and timed too
  std::optional<PlatformRecord> platform;
  bool edge_checks = false;
  std::vector<std::string> sanitizers;
  Verdict verdict = Verdict::kJudgeError;
  std::string message;
  std::optional<double> speedup;
  std::optional<Interval> speedup_ci;
  std::optional<double> wall_speedup;
  std::optional<Interval> wall_speedup_ci;
  std::optional<bool> allclose;    ///< over the cases that are not edge checks
  std::optional<bool> own_kernel;  ///< false if a Python entry only called PyTorch
  /// Set if a trivial answer is truly right, as `message` says. The result then has no speedup.
  std::optional<bool> weak;
  std::vector<CaseResult> cases;
  std::vector<std::string> not_run;
  std::optional<std::vector<std::string>> hidden_cases;  ///< their ids, whether they ran or not
};

inline bool is_weak(const Result& result) {
  return result.weak == true && result.verdict == Verdict::kAccepted;
}

/// Which submission of a batch a record is for.
struct BatchMark {
  std::string path;         ///< below the batch's folder
  std::string fingerprint;  ///< of its files and the options
};

struct Record {
  std::string run_id;
  std::string kjudge_version;
  std::string started_at;
  double duration_s = 0;
  bool complete = false;
  uint64_t seed = 0;
  std::string timing_method;  ///< "none" if nothing was to be timed
  Environment environment;
  std::optional<Conditions> conditions;
  std::optional<bool> sandboxed;
  std::optional<BatchMark> batch;
  std::vector<Result> results;
};

}  // namespace kjudge
