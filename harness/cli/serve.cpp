// kjudge serve: one engine for many runs, over standard input and output.
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "process/interrupt.hpp"
#include "service/pipe.hpp"
#include "support/errors.hpp"

namespace kjudge {
namespace {

/// Its runs wait for each other all the time, which is no news.
class Notices final : public Events {
  void notice(std::string_view message) override { notify(message); }
};

Service::Order parse_order(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "kjudge");
  Options options;
  const Command command = parse_command_line(std::move(arguments), options);
  if ((command != run_command && command != check_command) || !options.json.empty())
    throw UsageError("a request is `run` or `check` with its options, and without --json");
  return {.options = static_cast<RunOptions&>(options), .timed = command == run_command};
}

}  // namespace

int serve_command(const Options& options) {
  catch_interrupts();
  ClientPipe client;
  Notices notices;
  Service service(static_cast<const RunOptions&>(options), options.batch.jobs, notices);
  client.greet(service);
  while (std::optional<PipedRequest> request = client.read()) {
    const auto deliver = [&client, id = request->id](const Service::Answer& answer) {
      client.answer(id, answer);
    };
    try {
      Service::Order order = parse_order(std::move(request->arguments));
      order.deliver = deliver;
      service.submit(std::move(order));
    } catch (const UsageError&) {
      deliver(std::current_exception());
    }
  }
  return kExitOk;
}

}  // namespace kjudge
