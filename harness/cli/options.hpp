// What the command line said, still as it was typed.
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
  std::string dtype = "float32";
  std::string shape;
  std::vector<std::string> params;
  std::string distribution;
};

struct BatchOptions {
  std::string folder;
  std::string out;
  std::string shard = "0/1";
  std::string problems;
  std::string authors;
  size_t jobs = 0;
  bool dry_run = false;
};

struct Options {
  std::string program;  ///< how kjudge was called, for commands that it prints
  CaseOptions cases;

  std::vector<std::string> submissions;
  std::string author;
  std::vector<std::string> flags;

  std::string reference;
  std::string mode;
  bool declared_only = false;
  std::string python;

  std::string device = "auto";
  std::string seed;
  double timeout_s = 30;
  int64_t memory_limit_mib = 4096;
  int64_t calls = 0;
  bool fail_fast = false;
  bool sanitize = false;
  std::optional<bool> sandbox;  ///< by default, only for a batch
  bool quiet = false;           ///< for one of many, which shows no progress and no warnings
  std::string json;

  std::vector<std::string> operands;  ///< records, folders of them, or two submissions
  std::string format;
  std::string output;

  bool in_pairs = false;   ///< the submissions are to be compared, so one may be given twice
  std::string run_option;  ///< one that was given to compare, and applies only to submissions
  std::string threshold = "1";
  std::string drift;
  bool force = false;
  int64_t comparisons = 0;

  std::string title;
  std::string order = "contest";
  std::vector<std::string> p_values;

  BatchOptions batch;
  std::string new_file;
  std::vector<std::string> benchmark_flags;
};

}  // namespace kjudge
