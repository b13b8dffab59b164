// kjudge profile: one case in this very process, where a profiler or a debugger can see it.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "run/foreground.hpp"

namespace kjudge {

int profile_command(const Options& options) {
  ConsoleEvents events;
  const Request request = make_request(options, events);
  const auto [task, device, built, result] = run_in_foreground(request, events);
  if (built.error) {
    notify(fmt::format("compile_error in {}:\n{}", built.record.name, *built.error));
    return kExitNotAccepted;
  }

  Page page = new_page();
  page.paragraph(fmt::format("{}: {} on {}, {} device, seed {}: {}", task, built.record.name,
                             result.id, device, request.seed, verdict_name(result.verdict)));
  page.paragraph(result.message, 2);
  for (const KernelResources& kernel : built.record.kernels) {
    page.paragraph(fmt::format("{} registers, {} bytes spilled: {}", kernel.registers,
                               kernel.spill_store_bytes, kernel.name),
                   2);
  }
  print(page);
  return exit_status(result.verdict);
}

}  // namespace kjudge
