// What the engine reports, on the console.
#pragma once

#include <string_view>

#include "cli/console.hpp"
#include "process/interrupt.hpp"
#include "run/events.hpp"

namespace kjudge {

class ConsoleEvents : public Events {
 public:
  void notice(std::string_view message) override { notify(message); }
  void progress(std::string_view activity) override { show_progress(activity); }
  void waiting_for_gpu() override { show_progress("waiting for another kjudge to leave the GPU"); }
};

}  // namespace kjudge
