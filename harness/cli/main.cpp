// Runs the command, and turns what it throws into the exit status.
#include <csignal>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "process/interrupt.hpp"
#include "support/errors.hpp"

int main(int argc, char** argv) {
  using namespace kjudge;
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe must not cost the record
  std::signal(SIGCHLD, SIG_DFL);
  int status = kExitMachine;
  try {
    Options options;
    const Command command = parse_command_line({argv, argv + argc}, options);
    status = command == nullptr ? kExitOk : command(options);
    check_standard_output();
  } catch (const Interrupted&) {
    notify("interrupted");
  } catch (const UsageError& error) {
    notify(error.what());
    status = kExitUsage;
  } catch (const std::exception& error) {
    notify(error.what());
    status = kExitMachine;
  }
  pass_on_interrupt();
  return status;
}
