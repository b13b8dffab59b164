#include "run/listed_cases.hpp"

#include <utility>

#include "run/runner.hpp"

namespace kjudge {

Selection with_listed_cases(Selection selection, RunOptions options, Events& events) {
  if (!selection.config.cases.empty()) return selection;
  if (options.cases.suite.empty()) options.cases.suite = "full";
  const Request request =
      make_request(options, {std::move(selection)}, find_submissions({"torch:eager"}));
  Machine machine(request, events);
  return Runner(request, machine, events).selections().front();
}

}  // namespace kjudge
