// The record's JSON field names. They are public: programs and stored records depend on them.
#pragma once

#include "record/record.hpp"

namespace kjudge {

void fields(auto& visit, Environment& it) {
  visit("device", it.device);
  visit("device_name", it.device_name);
  visit("device_uuid", it.device_uuid);
  visit("architecture", it.architecture);
  visit("processors", it.processors);
  visit("memory_bytes", it.memory_bytes);
  visit("l2_bytes", it.l2_bytes);
  visit("max_clock_mhz", it.max_clock_mhz);
  visit("max_memory_clock_mhz", it.max_memory_clock_mhz);
  visit("driver", it.driver);
  visit("cuda_runtime", it.cuda_runtime);
  visit("host_cpu", it.host_cpu);
  visit("system", it.system);
  visit("pytorch", it.pytorch);
}

void fields(auto& visit, TensorRecord& it) {
  visit("name", it.name);
  visit("shape", it.shape);
  visit("dtype", it.dtype);
}

void fields(auto& visit, Errors& it) {
  visit("checked_calls", it.checked_calls);
  visit("max_error", it.max_error);
  visit("mean_error", it.mean_error);
  visit("max_share_of_bound", it.max_share_of_bound);
}

void fields(auto& visit, Mismatch& it) {
  visit("output", it.output);
  visit("call", it.call);
  visit("index", it.index);
  visit("got", it.got);
  visit("expected", it.expected);
  visit("bound", it.bound);
  visit("wrong_elements", it.wrong_elements);
  visit("elements", it.elements);
  visit("pattern", it.pattern);
  visit("smallest_shape", it.smallest_shape);
}

void fields(auto& visit, Samples& it) {
  visit("time_us", it.time_us);
  visit("baseline_us", it.baseline_us);
  visit("floor_us", it.floor_us);
}

void fields(auto& visit, TracedKernel& it) {
  visit("name", it.name);
  visit("origin", it.origin);
  visit("launches", it.launches);
  visit("time_us", it.time_us);
  visit("grid", it.grid);
  visit("block", it.block);
  visit("registers", it.registers);
  visit("shared_bytes", it.shared_bytes);
  visit("occupancy", it.occupancy);
  visit("limited_by", it.limited_by);
}

void fields(auto& visit, KernelTrace& it) {
  visit("missing", it.missing);
  visit("launches", it.launches);
  visit("time_us", it.time_us);
  visit("own_share", it.own_share);
  visit("peak_memory_bytes", it.peak_memory_bytes);
  visit("kernels", it.kernels);
}

void fields(auto& visit, Timing& it) {
  visit("time_us", it.time_us);
  visit("baseline_us", it.baseline_us);
  visit("floor_us", it.floor_us);
  visit("speedup", it.speedup);
  visit("speedup_ci", it.speedup_ci);
  visit("share_of_floor", it.share_of_floor);
  visit("elements_per_s", it.elements_per_s);
  visit("bandwidth_gb_s", it.bandwidth_gb_s);
  visit("host_us", it.host_us);
  visit("held", it.held);
  visit("process_offset_us", it.process_offset_us);
  visit("placement_error_us", it.placement_error_us);
  visit("wall_us", it.wall_us);
  visit("baseline_wall_us", it.baseline_wall_us);
  visit("wall_speedup", it.wall_speedup);
  visit("wall_speedup_ci", it.wall_speedup_ci);
  visit("flop_type", it.flop_type);
  visit("tflop_s", it.tflop_s);
  visit("peak_tflop_s", it.peak_tflop_s);
  visit("compute_floor_us", it.compute_floor_us);
  visit("bound_by", it.bound_by);
  visit("roofline_us", it.roofline_us);
  visit("share_of_roofline", it.share_of_roofline);
  visit("kernel_trace", it.kernel_trace);
  visit("stopped_by", it.stopped_by);
  visit("samples", it.samples);
}

void fields(auto& visit, CaseResult& it) {
  visit("id", it.id);
  visit("edge_check", it.edge_check);
  visit("hidden", it.hidden);
  visit("shape", it.shape);
  visit("inputs", it.inputs);
  visit("axes", it.axes);
  visit("params", it.params);
  visit("dtype", it.dtype);
  visit("distribution", it.distribution);
  visit("tolerance", it.tolerance);
  visit("settings", it.settings);
  visit("seed", it.seed);
  visit.required("verdict", it.verdict);
  visit("message", it.message);
  visit("warnings", it.warnings);
  visit("needed_bytes", it.needed_bytes);
  visit("flops", it.flops);
  visit.flatten("checked_calls", it.errors);
  visit("mismatch", it.mismatch);
  visit("allclose", it.allclose);
  visit("platform_passes", it.platform_passes);
  visit.flatten("time_us", it.timing);
  visit("printed", it.printed);
  visit("replay", it.replay);
}

void fields(auto& visit, KernelResources& it) {
  visit("name", it.name);
  visit("registers", it.registers);
  visit("spill_store_bytes", it.spill_store_bytes);
  visit("spill_load_bytes", it.spill_load_bytes);
  visit("shared_bytes", it.shared_bytes);
}

void fields(auto& visit, SubmissionRecord& it) {
  visit("name", it.name);
  visit("author", it.author);
  visit("source", it.source);
  visit("source_sha256", it.source_sha256);
  visit("compiler", it.compiler);
  visit("flags", it.flags);
  visit("macros", it.macros);
  visit("has_prompt", it.has_prompt);
  visit("submitted_at", it.submitted_at);
  visit("code_sketch", it.code_sketch);
  visit("kernels", it.kernels);
}

void fields(auto& visit, AnswerDigest& it) {
  visit("inputs", it.inputs);
  visit("declared", it.declared);
  visit("outputs", it.outputs);
  visit("digest", it.digest);
}

void fields(auto& visit, ProblemRecord& it) {
  visit("name", it.name);
  visit("code_sha256", it.code_sha256);
  visit("answers", it.answers);
}

void fields(auto& visit, PlatformRecord& it) {
  visit("name", it.name);
  visit("passes", it.passes);
  visit("decides", it.decides);
}

void fields(auto& visit, Result& it) {
  visit.required("task", it.task);
  visit("problem", it.problem);
  visit("submission", it.submission);
  visit("suite", it.suite);
  visit("config", it.config);
  visit("config_sha256", it.config_sha256);
  visit("reference_sha256", it.reference_sha256);
  visit("baseline_sha256", it.baseline_sha256);
  visit("baseline", it.baseline);
  visit("backward", it.backward);
  visit("platform", it.platform);
  visit("edge_checks", it.edge_checks);
  visit("sanitizers", it.sanitizers);
  visit.required("verdict", it.verdict);
  visit("message", it.message);
  visit("speedup", it.speedup);
  visit("speedup_ci", it.speedup_ci);
  visit("wall_speedup", it.wall_speedup);
  visit("wall_speedup_ci", it.wall_speedup_ci);
  visit("allclose", it.allclose);
  visit("own_kernel", it.own_kernel);
  visit("weak", it.weak);
  visit("not_run", it.not_run);
  visit("hidden_cases", it.hidden_cases);
  visit("cases", it.cases);
}

void fields(auto& visit, Conditions& it) {
  visit("readings", it.readings);
  visit("min_clock_mhz", it.min_clock_mhz);
  visit("max_clock_mhz", it.max_clock_mhz);
  visit("min_memory_clock_mhz", it.min_memory_clock_mhz);
  visit("max_memory_clock_mhz", it.max_memory_clock_mhz);
  visit("max_temperature_c", it.max_temperature_c);
  visit("throttle_reasons", it.throttle_reasons);
  visit("other_processes", it.other_processes);
}

void fields(auto& visit, BatchMark& it) {
  visit("path", it.path);
  visit("fingerprint", it.fingerprint);
}

void fields(auto& visit, Record& it) {
  visit("run_id", it.run_id);
  visit("kjudge_version", it.kjudge_version);
  visit("started_at", it.started_at);
  visit("duration_s", it.duration_s);
  visit("complete", it.complete);
  visit("seed", it.seed);
  visit("timing_method", it.timing_method);
  visit.required("environment", it.environment);
  visit("conditions", it.conditions);
  visit("sandboxed", it.sandboxed);
  visit("batch", it.batch);
  visit.required("results", it.results);
}

}  // namespace kjudge
