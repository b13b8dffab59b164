// kjudge doctor: what this machine can run, and how noisy it is.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "device/gpu_monitor.hpp"
#include "record/statistics.hpp"
#include "report/describe.hpp"
#include "run/run.hpp"
#include "submission/build_cache.hpp"
#include "submission/sandbox_policy.hpp"
#include "submission/toolchain.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

void say(std::string_view topic, const std::string& text, Ink ink = Ink::kPlain) {
  Page page = new_page();
  page.paragraph(fmt::format("{:<11}{}", topic, text), 0, ink);
  print(page);
}

void say_sandbox() {
  try {
    open_sandbox();
    say("sandbox", "bubblewrap works");
  } catch (const MachineError& error) {
    say("sandbox", error.what(), Ink::kCaution);
  }
}

void say_compiler(const Environment& machine) {
  const char* files = machine.device == "cuda" ? ".cu" : ".cpp";
  try {
    const Toolchain toolchain = find_toolchain(machine, {});
    say("  compiler", fmt::format("{} files: {}", files, toolchain.version));
  } catch (const MachineError& error) {
    say("  compiler", fmt::format("{} files cannot be judged: {}", files, error.what()),
        Ink::kCaution);
  }
}

/// Times a baseline against itself, so any speedup is noise. False if the judge does not work.
bool say_noise(Machine& machine, Events& events) {
  constexpr double kQuietShare = 0.02;
  const bool on_gpu = machine.environment().device == "cuda";
  const RunOptions options{
      .cases = {.tasks = {"channel_shuffle"}, .shapes = {on_gpu ? "32x64x56x56" : "2x64x56x56"}},
      .submissions = {"baseline"},
      .timeout_s = 60};
  const Record record = run(make_request(options, events), machine, events);
  const Result& whole = record.results.at(0);
  const CaseResult result =
      whole.cases.empty() ? CaseResult{.message = whole.message} : whole.cases.front();
  if (!result.timing) {
    say("  noise",
        fmt::format("not measured: {}: {}", verdict_name(result.verdict), result.message),
        Ink::kBad);
    return false;
  }
  const Timing& timing = *result.timing;
  const std::vector<double>& samples = timing.samples.time_us;
  const double spread = (quantile(samples, 0.75) - quantile(samples, 0.25)) / timing.time_us;
  say("  noise",
      fmt::format("a {:.1f} µs kernel against itself: {:.3f}x, from {:.3f} to {:.3f}",
                  timing.time_us, timing.speedup, timing.speedup_ci[0], timing.speedup_ci[1]));
  say("",
      fmt::format("the middle half of its {} samples spans {:.1f}%", samples.size(), 100 * spread));
  if (std::max(timing.speedup_ci[1] - 1, 1 - timing.speedup_ci[0]) > kQuietShare) {
    say("", "differences of 2% will not show; stop other work on this machine", Ink::kCaution);
  }
  say("  floor",
      fmt::format("{:.0f} GB/s for a copy of {}", timing.bandwidth_gb_s / timing.share_of_floor,
                  format_bytes(4.0 * static_cast<double>(element_count(result.shape)))));
  if (!on_gpu) return true;
  const std::optional<Conditions>& seen = record.conditions;
  say("  clocks", seen ? describe_conditions(*seen)
                       : "not read: " + GpuMonitor(machine.environment().device_uuid).problem());
  for (const std::string& warning : run_warnings({.complete = true, .conditions = seen}))
    say("", warning, Ink::kCaution);
  return true;
}

void say_pytorch(Machine& machine) {
  try {
    Events quiet;
    say("  PyTorch", machine.open_python(quiet));
    machine.end_spare_processes([](const ProcessSetup& spare) { return spare.python.has_value(); });
  } catch (const MachineError& error) {
    say("  PyTorch", fmt::format(".py files cannot be judged: {}", error.what()), Ink::kCaution);
  }
}

bool say_device(const Options& options, const DeviceChoice& choice) {
  const std::string& kind = choice.kind;
  ConsoleEvents events;
  catch_interrupts();
  Machine opened(machine_spec(options, choice), events);
  const Environment& machine = opened.environment();
  const std::string memory = format_bytes(static_cast<double>(machine.memory_bytes));
  if (kind == "cuda") {
    say(kind,
        fmt::format("{}, {}, {} multiprocessors, {}, {} L2", machine.device_name,
                    machine.architecture, machine.processors, memory,
                    format_bytes(static_cast<double>(machine.l2_bytes))),
        Ink::kGood);
    say("  driver",
        fmt::format("{}; kjudge was built with CUDA {}", machine.driver, machine.cuda_runtime));
    for (const char* tool : {"compute-sanitizer", "ncu"}) {
      say("  tool",
          fmt::format("{}: {}", tool, find_cuda_tool(tool).value_or("not found").string()));
    }
  } else {
    say(kind,
        fmt::format("{}, {}, {}", machine.device_name, counted(machine.processors, "core"), memory),
        Ink::kGood);
  }
  say_compiler(machine);
  say_pytorch(opened);
  return say_noise(opened, events);
}

}  // namespace

int doctor_command(const Options& options) {
  if (options.comparisons > 0) return calibrate_command(options);
  if (!options.run_option.empty())
    throw UsageError(fmt::format("{} applies only with --comparisons N", options.run_option));
  DeviceChoice choice = parse_device(options.device);
  const BuildCache cache = BuildCache::from_environment();
  say("kjudge", std::string(version()));
  say("cache", cache.limit_bytes() == 0
                   ? "off"
                   : fmt::format("{}, up to {}", cache.folder().string(),
                                 format_bytes(static_cast<double>(cache.limit_bytes()))));
  say_sandbox();
  bool works = true;
  if (choice.kind == "auto") {
    try {
      choice.kind = "cuda";
      works = say_device(options, choice);
    } catch (const MachineError& error) {
      say("cuda", error.what(), Ink::kCaution);
    }
    choice.kind = "cpu";
  }
  return say_device(options, choice) && works ? kExitOk : kExitMachine;
}

}  // namespace kjudge
