// The options of the commands that write a report. All of it throws UsageError.
#pragma once

#include "cli/options.hpp"
#include "report/writers/formats.hpp"

namespace kjudge {

/// --format and --output, checked before any long work.
class Destination {
 public:
  /// The command has every format but those in `unfit`.
  Destination(const Options& options, const std::vector<Format>& unfit);

  Style style() const { return style_; }
  /// If the file fails after all, the text goes to standard output, and MachineError says so.
  void write(const std::string& text) const;

 private:
  std::string path_;
  Style style_;
};

/// "2" and "2%" are both 0.02.
double parse_percent(std::string_view option, std::string_view text);

}  // namespace kjudge
