#include "cli/report_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/console.hpp"
#include "problem/case.hpp"
#include "record/stored_record.hpp"
#include "report/leaderboard/ranked_result.hpp"
#include "report/writers/formats.hpp"
#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

std::optional<Format> format_of_extension(std::string_view extension) {
  const std::map<std::string, Format> by_extension{
      {"json", Format::kJson}, {"md", Format::kMarkdown}, {"csv", Format::kCsv},
      {"xml", Format::kJunit}, {"html", Format::kHtml},   {"htm", Format::kHtml}};
  const auto found = by_extension.find(fold_name(extension));
  return found == by_extension.end() ? std::nullopt : std::optional(found->second);
}

std::string output_path(const Options& options) {
  return options.output == "-" || options.output == "/dev/stdout" ? "" : options.output;
}

Format choose_format(const Options& options) {
  std::string name = options.format;
  if (name.empty()) name = fs::path(options.output).extension().string().erase(0, 1);
  if (const std::optional<Format> format = format_of_extension(name)) return *format;
  if (options.format.empty()) return Format::kTable;
  return static_cast<Format>(find_name("format", name, {kFormatNames.begin(), kFormatNames.end()}));
}

/// False for a page, a table or a report, which may be too large to parse in passing.
bool opens_like_record(const std::string& opening) {
  // A byte order mark is no ASCII, and a comment opens with a slash.
  const auto first =
      std::ranges::find_if(opening, [](char one) { return one > ' ' && one <= '~'; });
  return first == opening.end() || *first == '/' || (*first == '{' && !is_report(opening));
}

bool holds_record(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || !opens_like_record(read_opening(path))) return false;
  try {
    load_record(path);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

void check_output(const Options& options) {
  const std::string& path = options.output;
  const auto same_file = [&](const std::string& input) {
    std::error_code ignored;
    return fs::equivalent(path, input, ignored);
  };
  if (std::ranges::any_of(options.operands, same_file) ||
      std::ranges::any_of(options.cases.configs, same_file) || same_file(options.batch.contest)) {
    throw UsageError(fmt::format("--output {} would overwrite an input", printable(path)));
  }
  if (device_for_source(path) || fold_name(fs::path(path).extension().native()) == ".py")
    throw UsageError(fmt::format("--output {} names a source file", printable(path)));
  if (holds_record(path)) {
    throw UsageError(fmt::format(
        "--output {} would overwrite a record; remove it first if you mean to", printable(path)));
  }
  check_writable(path);
}

}  // namespace

Destination::Destination(const Options& options, const std::vector<Format>& unfit)
    : path_(output_path(options)),
      style_{choose_format(options), path_.empty() && prints_in_colour()} {
  if (std::ranges::count(unfit, style_.format) > 0) {
    std::vector<std::string> fit;
    for (size_t i = 0; i < kFormatNames.size(); ++i) {
      if (std::ranges::count(unfit, static_cast<Format>(i)) == 0)
        fit.emplace_back(kFormatNames.at(i));
    }
    throw UsageError(fmt::format("this command has no {} format; choose from: {}",
                                 kFormatNames.at(static_cast<size_t>(style_.format)),
                                 join(fit, ", ")));
  }
  if (!path_.empty()) check_output(options);
}

Destination::Destination(const Options& options) : path_(output_path(options)) {
  if (!path_.empty()) check_output(options);
}

void Destination::write(const std::string& text) const {
  if (path_.empty()) return print(text);
  try {
    write_file_atomically(path_, text);
  } catch (const MachineError& error) {
    print(text);
    throw MachineError(fmt::format("{}; it went to standard output instead", error.what()));
  }
}

std::string platform_format(const Options& options) {
  std::string platform;
  if (!options.format.empty() && !format_of_extension(options.format)) {
    std::vector<std::string> names(kFormatNames.begin(), kFormatNames.end());
    names.insert(names.end(), {"kernelbench", "trace"});
    const size_t found = find_name("format", options.format, names);
    if (found >= kFormatNames.size()) platform = names[found];
  }
  if (options.require_own_kernel && platform != "kernelbench")
    throw UsageError("--require-own-kernel applies only with --format kernelbench");
  if (!options.batch.problems.empty() && platform.empty())
    throw UsageError("--problems applies only with --format kernelbench or trace");
  return platform;
}

bool ranks_by_wall(const Options& options, const std::vector<RankedResult>& results) {
  if (parse_rank_by(options.rank_by) != RankBy::kWall) return false;
  const auto any_has = [&](std::optional<double> RankedResult::*figure) {
    return std::ranges::any_of(results,
                               [&](const RankedResult& one) { return (one.*figure).has_value(); });
  };
  if (any_has(&RankedResult::speedup) && !any_has(&RankedResult::wall_speedup))
    throw UsageError("--rank-by wall: these records have no wall times; judge the entries again");
  return true;
}

double parse_percent(std::string_view option, std::string_view text) {
  constexpr double kMostPercent = 1000;
  std::string_view digits = trim(text);
  if (digits.ends_with('%')) digits.remove_suffix(1);
  const double percent = parse_number(digits).value_or(-1);
  if (percent >= 0 && percent <= kMostPercent) return percent / 100;
  throw UsageError(fmt::format("{} is {}, but must be a percentage from 0 to {}, such as 2.5%",
                               option, in_quotes(text), kMostPercent));
}

}  // namespace kjudge
