// kjudge export: a record, or a folder of them, in another format.
#include <utility>

#include "cli/commands.hpp"
#include "cli/report_options.hpp"
#include "record/entrants_view.hpp"
#include "report/record_folder.hpp"
#include "report/writers/ranked_record.hpp"
#include "support/errors.hpp"
#include "support/out_of_memory.hpp"

namespace kjudge {

int export_command(const Options& options) {
  if (options.operands.size() != 1)
    throw UsageError("export takes one record, or one folder of records");
  const std::string platform = platform_format(options);
  if (platform == "kernelbench") return export_kernelbench_command(options);
  if (platform == "trace") return export_trace_command(options);
  const RankBy rank_by = parse_rank_by(options.rank_by);
  const Destination destination(options, {});
  const std::string& path = options.operands.front();
  destination.write(name_file_if_out_of_memory(path, [&] {
    Record record = load_records(path);
    if (!options.show_hidden) record = entrants_view(std::move(record));
    return render(record, destination.style(), rank_by);
  }));
  return kExitOk;
}

}  // namespace kjudge
