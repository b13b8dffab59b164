// What the command line said, still as it was typed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "batch/options.hpp"
#include "run/options.hpp"

namespace kjudge {

/// A run's options, and those that only the commands themselves read.
struct Options : RunOptions {
  std::string json;

  std::vector<std::string> operands;  ///< records, folders of them, or two submissions
  std::string format;
  std::string output;
  std::string run_option;  ///< one that was given to compare, and applies only to submissions
  std::string threshold = "1";
  std::string drift;
  bool force = false;
  bool show_hidden = false;
  int64_t comparisons = 0;
  std::string title;
  std::string order;
  std::string rank_by;
  std::string rules;
  bool require_own_kernel = false;
  std::vector<std::string> p_values;

  BatchOptions batch;  ///< its contest file serves list and leaderboard too
  bool triton = false;
  std::vector<std::string> benchmark_flags;
};

}  // namespace kjudge
