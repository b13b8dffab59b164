// What a command says of a run, as it was typed. Nothing rewrites it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kjudge {

/// Which cases.
struct CaseOptions {
  std::vector<std::string> tasks;
  std::vector<std::string> task_folders;
  std::vector<std::string> configs;
  std::string suite;
  std::vector<std::string> ids;
  std::string dtype;
  std::vector<std::string> shapes;
  std::vector<std::string> set;  ///< NAME=V1,V2, for constants of a reference
  std::vector<std::string> params;
  std::string distribution;

  bool changes_a_case() const {
    return !shapes.empty() || !params.empty() || !distribution.empty();
  }
};

struct RunOptions {
  std::string program = "kjudge";  ///< how kjudge was called, for the commands that it prints
  CaseOptions cases;
  std::vector<std::string> submissions;
  std::string author;
  std::vector<std::string> flags;
  std::vector<std::string> sweep;  ///< NAME=V1,V2, for macros
  std::string reference;
  std::string mode;
  bool declared_only = false;
  bool non_finite = false;
  bool backward = false;
  std::string baseline;
  std::string tolerance;
  std::string python;
  std::vector<std::string> variables;  ///< NAME or NAME=VALUE
  std::string device = "auto";
  std::string seed;
  double timeout_s = 30;
  int64_t memory_limit_mib = 4096;
  int64_t calls = 0;
  bool fail_fast = false;
  bool sanitize = false;
  std::optional<bool> kernels;  ///< whether to list them; by default, only for `kjudge run`
  std::optional<bool> sandbox;  ///< by default, only for a batch
};

}  // namespace kjudge
