// What a --sweep found: the best combination of macros on each case.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/ranking.hpp"
#include "report/writers/table.hpp"

namespace kjudge {

struct SweepTable {
  std::string title;
  std::vector<Row> rows;
  std::vector<std::string> notes;  ///< the ties, and the best over all cases
};

/// Of one task's results. It has no rows unless two of them are timed combinations.
SweepTable sweep_table(std::span<const Result> results, bool on_gpu, RankBy by);

}  // namespace kjudge
