#include "report/record_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "record/stored_record.hpp"
#include "report/describe.hpp"
#include "report/leaderboard/record_search.hpp"
#include "report/writers/formats.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// What describes a single run is dropped, but for anything that calls for a warning.
void add_record(Record& all, Record one) {
  all.run_id.clear();
  all.seed = 0;
  all.batch.reset();
  all.started_at = std::min(all.started_at, one.started_at);
  all.duration_s += one.duration_s;
  all.complete = all.complete && one.complete;
  if (one.sandboxed != all.sandboxed) all.sandboxed = false;
  Environment& machine = all.environment;
  if (machine.device_uuid != one.environment.device_uuid) machine.device_uuid.clear();
  if (machine.pytorch.empty()) machine.pytorch = one.environment.pytorch;
  if (!all.conditions || (one.conditions && !run_warnings(one).empty()))
    all.conditions = one.conditions;
  std::ranges::move(one.results, std::back_inserter(all.results));
}

}  // namespace

Record load_records(const std::string& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return load_record(path);
  std::optional<Record> all;
  for (const std::string& file : record_files(path)) {
    const std::string text = read_file(file, kMaxRecordBytes);
    if (is_report(text)) continue;
    Record one = open_record(text, file);
    if (!all) {
      all = std::move(one);
    } else if (describe_device(one) == describe_device(*all)) {
      add_record(*all, std::move(one));
    } else {
      throw UsageError(printable(fmt::format(
          "{} is from {}, but other records in {} are from {}; keep a folder for each device", file,
          describe_device(one), path, describe_device(*all))));
    }
  }
  if (!all) throw UsageError(fmt::format("{} holds no record", printable(path)));
  return std::move(*all);
}

}  // namespace kjudge
