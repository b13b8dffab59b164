// kjudge export --format trace: results as the traces of SOL-ExecBench and FlashInfer-Bench.
#include <fmt/core.h>

#include <map>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/report_options.hpp"
#include "report/record_folder.hpp"
#include "report/writers/trace.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

int export_trace_command(const Options& options) {
  const Destination destination(options);
  const Record record = load_records(options.operands.front());
  std::map<fs::path, Workloads> by_folder;
  std::vector<std::string> others;
  Traces traces;
  for (const Result& result : record.results) {
    if (!has_trace_format(result)) {
      others.push_back(printable(result.task));
      continue;
    }
    const std::string& given = options.batch.problems;
    const fs::path folder = given.empty() ? workloads_folder(result.config) : fs::path(given);
    if (!by_folder.contains(folder)) by_folder[folder] = read_workloads(folder);
    const std::vector<Json>& workloads = by_folder[folder][result.task];
    if (workloads.empty()) {
      throw UsageError(
          fmt::format("{} has no workloads of {}; give --problems DIR, with the problems as judged",
                      printable(folder.native()), in_quotes(result.task)));
    }
    add_traces(traces, record, result, workloads);
  }
  if (by_folder.empty())
    throw UsageError("a trace is of a SOL-ExecBench or FlashInfer-Bench problem, and no result is");
  if (!others.empty()) notify("left out, since they are of no such platform: " + first_few(others));
  if (!traces.left_out.empty())
    notify("left out, since they were not judged: " + first_few(traces.left_out));
  destination.write(traces.lines);
  return kExitOk;
}

}  // namespace kjudge
