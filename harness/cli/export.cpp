// kjudge export: one record in another format.
#include "cli/commands.hpp"
#include "cli/report_options.hpp"
#include "record/stored_record.hpp"
#include "support/errors.hpp"

namespace kjudge {

int export_command(const Options& options) {
  if (options.operands.size() != 1)
    throw UsageError("export takes one record; `kjudge leaderboard` takes many");
  const Destination destination(options, {});
  destination.write(render(load_record(options.operands.front()), destination.style()));
  return kExitOk;
}

}  // namespace kjudge
