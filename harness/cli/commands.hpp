// The commands. Each returns an exit status, or throws UsageError or MachineError.
#pragma once

#include "cli/options.hpp"
#include "record/verdict.hpp"

namespace kjudge {

enum ExitStatus { kExitOk = 0, kExitNotAccepted = 1, kExitUsage = 2, kExitMachine = 3 };

/// Of several verdicts' statuses, the highest stands.
inline int exit_status(Verdict verdict) {
  if (verdict == Verdict::kJudgeError) return kExitMachine;
  return verdict == Verdict::kAccepted ? kExitOk : kExitNotAccepted;
}

int list_command(const Options& options);
int run_command(const Options& options);
int check_command(const Options& options);
int new_command(const Options& options);
int profile_command(const Options& options);
int bench_command(const Options& options);
int compare_command(const Options& options);
int export_command(const Options& options);
/// kjudge export --format kernelbench.
int export_kernelbench_command(const Options& options);
/// kjudge export --format trace.
int export_trace_command(const Options& options);
int leaderboard_command(const Options& options);
int batch_command(const Options& options);
int serve_command(const Options& options);
int doctor_command(const Options& options);
/// kjudge doctor --comparisons.
int calibrate_command(const Options& options);

}  // namespace kjudge
