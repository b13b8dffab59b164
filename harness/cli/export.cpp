// kjudge export: one record in another format.
#include "cli/commands.hpp"
#include "cli/report_options.hpp"
#include "record/stored_record.hpp"
#include "support/errors.hpp"
#include "support/out_of_memory.hpp"

namespace kjudge {

int export_command(const Options& options) {
  if (options.operands.size() != 1)
    throw UsageError("export takes one record; `kjudge leaderboard` takes many");
  const Destination destination(options, {});
  const std::string& path = options.operands.front();
  destination.write(name_file_if_out_of_memory(
      path, [&] { return render(load_record(path), destination.style()); }));
  return kExitOk;
}

}  // namespace kjudge
