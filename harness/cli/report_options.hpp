// The options of the commands that write a report. All of it throws UsageError.
#pragma once

#include "cli/options.hpp"
#include "report/writers/formats.hpp"

namespace kjudge {

struct RankedResult;

/// --format and --output, checked before any long work.
class Destination {
 public:
  /// The command has every format but those in `unfit`.
  Destination(const Options& options, const std::vector<Format>& unfit);
  /// Only --output, for a format that is no Format.
  explicit Destination(const Options& options);

  Style style() const { return style_; }
  /// If the file fails after all, the text goes to standard output, and MachineError says so.
  void write(const std::string& text) const;

 private:
  std::string path_;
  Style style_;
};

/// "kernelbench" or "trace" if export's --format names that, and "" for one that is a Format.
std::string platform_format(const Options& options);

/// Whether --rank-by says wall. Refuses that if results have speedups, and none of wall time.
bool ranks_by_wall(const Options& options, const std::vector<RankedResult>& results);

/// "2" and "2%" are both 0.02.
double parse_percent(std::string_view option, std::string_view text);

}  // namespace kjudge
