// The comment that answers a pull request, in the manner of a contest's own reports.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/leaderboard/leaderboard.hpp"

namespace kjudge {

enum class Language { kEnglish, kChinese };

/// "en" or "zh", or a longer name for either. Throws UsageError.
Language parse_language(std::string_view name);

struct PullRequest {
  std::vector<Record> records;        ///< of its entries, as they are stored
  std::vector<std::string> unjudged;  ///< each file that has no record, and why
  /// The contest's results so far. One whose submission has a record above gives way to that.
  std::vector<RankedResult> others;
};

/// Markdown that fits in a comment, with nothing of a hidden case but its verdict.
std::string format_comment(PullRequest request, const LeaderboardRules& rules, Language language);

}  // namespace kjudge
