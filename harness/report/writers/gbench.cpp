// A record as Google Benchmark's JSON.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "record/record.hpp"
#include "report/writers/formats.hpp"
#include "report/writers/report_json.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// compare.py wants a positive cpu_time too, and the host's time is no part of the measurement.
Json benchmark_of(const std::string& name, const Timing& timing, bool weak) {
  Json json{{"name", name},
            {"run_name", name},
            {"run_type", "iteration"},
            {"repetitions", 1},
            {"repetition_index", 0},
            {"threads", 1},
            {"iterations", std::max<size_t>(timing.samples.time_us.size(), 1)},
            {"real_time", timing.time_us},
            {"cpu_time", timing.time_us},
            {"time_unit", "us"}};
  if (weak) {
    json["label"] = "weak";
  } else {
    json["speedup"] = timing.speedup;
    if (timing.wall_speedup) json["wall_speedup"] = *timing.wall_speedup;
  }
  const auto add_if_known = [&](const char* key, double value) {
    if (value > 0 && std::isfinite(value)) json[key] = value;
  };
  add_if_known("bytes_per_second", timing.bandwidth_gb_s * 1e9);
  add_if_known("items_per_second", timing.elements_per_s);
  add_if_known("share_of_floor", timing.share_of_floor);
  add_if_known("share_of_roofline", timing.share_of_roofline.value_or(0));
  add_if_known("flops_per_second", timing.tflop_s.value_or(0) * 1e12);
  add_if_known("wall_us", timing.wall_us.value_or(0));
  return json;
}

}  // namespace

std::string format_gbench(const Record& record) {
  Json benchmarks = Json::array();
  for (const Result& result : record.results) {
    for (const CaseResult& one : result.cases) {
      // A submission that failed has no speed to track, even on the cases that it passed.
      if (!one.timing || result.verdict != Verdict::kAccepted) continue;
      benchmarks.push_back(
          benchmark_of(fmt::format("{}/{}/{}/manual_time", printable(result.task),
                                   printable(one.id), printable(result.submission.name)),
                       *one.timing, is_weak(result)));
    }
  }
  const Environment& machine = record.environment;
  const Json context{{"date", record.started_at},
                     {"executable", "kjudge"},
                     {"json_schema_version", 1},
                     {"kjudge_device", fmt::format("{} ({})", machine.device_name, machine.device)},
                     {"kjudge_timing_method", record.timing_method},
                     {"kjudge_seed", std::to_string(record.seed)}};
  return indented({{"kjudge", "gbench"}, {"context", context}, {"benchmarks", benchmarks}});
}

}  // namespace kjudge
