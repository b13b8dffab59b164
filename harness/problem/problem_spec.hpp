// A problem as a value. Every format is read into one, and it is sent whole to the other processes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problem/config.hpp"
#include "problem/model_spec.hpp"

namespace kjudge {

/// A kernel or a reference that belongs to a problem, for one device.
struct ModuleSpec {
  std::string role;  ///< "reference", "baseline", "optimized" or "starter"
  std::string device;
  std::string source;
  std::string library;        ///< empty until it is built, unless it came prebuilt
  std::string source_sha256;  ///< of the files compiled for this run; empty if it came prebuilt
  bool in_python = false;     ///< a task's reference.py, whose library is a copy of it
};

struct ProblemSpec {
  std::string name;
  // Only for a reference that an entrant brought, whose name and bytes do not identify it.
  std::string operator_name;
  std::string code_sha256;

  // What it computes.
  /// Without a contract, only the reference knows the tensors, and a case is a workload.
  std::optional<Task> contract;
  std::vector<ModuleSpec> modules;
  std::string contract_sha256;     ///< empty for a task that comes with us
  std::optional<ModelSpec> model;  ///< in place of the reference's and the baseline's modules
  std::string imports_sha256;      ///< of the model's file and those that it imports; empty if none
  std::string peer;                ///< the problem in plain PyTorch, for torch:eager
  bool peer_is_reference = false;  ///< the task has no peer, and its reference.py stands in
  /// A submission in the run has a kj_solve, so a model's weights are laid out as inputs.
  bool for_kj_solve = false;

  // Its own cases.
  std::string config_file;
  Config config;      ///< if it has no such file; with no cases if only the checker can list them
  std::string suite;  ///< if set, the only suite that it is judged on

  // What surrounds it.
  std::vector<std::string> arguments;  ///< the words that name it in a command
  std::vector<std::string> entries;    ///< submissions that came with it
  std::string public_folder;           ///< what a sandboxed submission may read
  std::string private_folder;          ///< an organiser's, which no submission may read

  /// Null if it has none.
  const ModuleSpec* module(std::string_view role, std::string_view device) const;
  /// Whether its reference is a model or a task's reference.py.
  bool checks_in_python() const;
};

using ProblemPtr = std::shared_ptr<const ProblemSpec>;

/// For what only a task with a contract can do. Throws UsageError if the problem has none.
const Task& contract_of(const ProblemSpec& problem);

/// The problem's own cases. `dtype` is for those that name none. Throws UsageError.
Config own_config(const ProblemSpec& problem, std::optional<kj_dtype> dtype);

}  // namespace kjudge
