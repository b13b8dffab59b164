// The JSON fields of the messages. Both ends are one build, so these names are not public.
#pragma once

#include <string>

#include "problem/contract.hpp"
#include "protocol/layout_fields.hpp"
#include "protocol/messages.hpp"
#include "protocol/model_fields.hpp"
#include "record/record_fields.hpp"

namespace kjudge {

void fields(auto& visit, Tolerance& it) {
  visit("scale", it.scale);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
}

void fields(auto& visit, Case& it) {
  visit("id", it.id);
  visit("shape", it.shape);
  visit("params", it.params);
  visit("dtype", it.dtype);
  visit("distribution", it.distribution);
  visit("tolerance", it.tolerance);
  visit("timed", it.timed);
  visit("workload", it.workload);
  visit("variant", it.variant);
}

void fields(auto& visit, ModuleSpec& it) {
  visit("role", it.role);
  visit("device", it.device);
  visit("library", it.library);
  visit("in_python", it.in_python);
}

/// A contract travels as its text. Which cases a problem has is the parent's concern alone.
void fields(auto& visit, ProblemSpec& it) {
  visit("name", it.name);
  std::string contract = it.contract ? it.contract->contract : "";
  visit("contract", contract);
  if (!it.contract && !contract.empty()) it.contract = parse_contract(contract, it.name);
  visit("modules", it.modules);
  visit("model", it.model);
  visit("peer", it.peer);
  visit("peer_is_reference", it.peer_is_reference);
  visit("for_kj_solve", it.for_kj_solve);
}

void fields(auto& visit, SubmissionSpec& it) {
  visit("kind", it.kind);
  visit("name", it.name);
  visit("entry_point", it.entry_point);
  visit("library", it.library);
  visit("python", it.python);
}

void fields(auto& visit, CaseLayout& it) {
  visit("inputs", it.inputs);
  visit("outputs", it.outputs);
  visit("shapes_vary", it.shapes_vary);
  visit("written_inputs", it.written_inputs);
  visit("weights_bytes", it.weights_bytes);
  visit("guarded", it.guarded);
  visit("mirrored", it.mirrored);
  visit("native", it.native);
}

void fields(auto& visit, OpenCase& it) {
  visit("problem", it.problem);
  visit("spec", it.spec);
  visit("seed", it.seed);
  visit("model_seed", it.model_seed);
  visit("guarded", it.guarded);
  visit("mirrored", it.mirrored);
}

void fields(auto& visit, DigestAnswers& it) { visit("model", it.model); }

void fields(auto& visit, ListWorkloads& it) {
  visit("model", it.model);
  visit("model_seed", it.model_seed);
}

void fields(auto& visit, AskStarter& it) {
  visit("model", it.model);
  visit("language", it.language);
}

void fields(auto& visit, FillInputs& it) { visit("call", it.call); }

void fields(auto& visit, CheckOutputs& it) {
  visit("call", it.call);
  visit("shapes", it.shapes);
}

void fields(auto& visit, Load& it) {
  visit("problem", it.problem);
  visit("submission", it.submission);
  visit("model_seed", it.model_seed);
  visit("paired", it.paired);
}

void fields(auto& visit, BindCase& it) {
  visit("spec", it.spec);
  visit("layout", it.layout);
  visit("handover", it.handover);
  visit("spare_bytes", it.spare_bytes);
}

void fields(auto& visit, GetReady& it) { visit("call", it.call); }

void fields(auto& /*visit*/, AwaitQuiet& /*it*/) {}
void fields(auto& /*visit*/, EndCall& /*it*/) {}
void fields(auto& /*visit*/, FindOwnKernel& /*it*/) {}
void fields(auto& /*visit*/, LookAgain& /*it*/) {}
void fields(auto& /*visit*/, CloseCase& /*it*/) {}

void fields(auto& visit, FailureReport& it) {
  visit("verdict", it.verdict);
  visit("message", it.message);
  visit("mismatch", it.mismatch);
  visit("needed_bytes", it.needed_bytes);
  visit("unclear", it.unclear);
  visit("broken", it.broken);
  visit("cannot_share", it.cannot_share);
}

void fields(auto& visit, Probes& it) {
  visit("passing", it.passing);
  visit("trivially_right", it.trivially_right);
}

void fields(auto& visit, OpenedCase& it) {
  visit("layout", it.layout);
  visit("handover", it.handover);
  visit("buffer_bytes", it.buffer_bytes);
  visit("spare_bytes", it.spare_bytes);
  visit("free_bytes", it.free_bytes);
  visit("floor_variants", it.floor_variants);
  visit("arithmetic", it.arithmetic);
  visit("warnings", it.warnings);
  visit("probes", it.probes);
  visit("lacked_room", it.lacked_room);
}

void fields(auto& visit, Checked& it) {
  visit("tally", it.tally);
  visit("failure", it.failure);
  visit("warnings", it.warnings);
  visit("platform_passes", it.platform_passes);
  visit("lacked_room", it.lacked_room);
}

void fields(auto& visit, Reply& it) {
  visit("failure", it.failure);
  visit("building", it.building);
  visit("environment", it.environment);
  visit("opened", it.opened);
  visit("workspace_bytes", it.workspace_bytes);
  visit("poison", it.poison);
  visit("arguments", it.arguments);
  visit("sample", it.sample);
  visit("checked", it.checked);
  visit("own_kernel", it.own_kernel);
  visit("quiet", it.quiet);
  visit("answers", it.answers);
  visit("workloads", it.workloads);
  visit("starter", it.starter);
}

}  // namespace kjudge
