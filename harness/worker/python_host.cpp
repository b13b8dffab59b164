#include "worker/python_host.hpp"

#include <map>

#include "protocol/failure.hpp"
#include "protocol/layout_fields.hpp"
#include "protocol/model_fields.hpp"
#include "record/fields.hpp"
#include "record/record_fields.hpp"
#include "submission/compiler_output.hpp"

namespace kjudge {

void fields(auto& visit, HostTensor& it) {
  fields(visit, static_cast<TensorLayout&>(it));
  visit("address", it.address);
}

void fields(auto& visit, Block& it) {
  visit("address", it.address);
  visit("size", it.size);
}

void fields(auto& visit, WrongOutput& it) {
  fields(visit, it.tally);
  visit("output", it.output);
  visit("shape", it.shape);
  visit("got", it.got);
  visit("expected", it.expected);
  visit("bound", it.bound);
  visit("got_text", it.got_text);
  visit("expected_text", it.expected_text);
  visit("note", it.note);
  visit("first_unwritten", it.first_unwritten);
  visit("element_bytes", it.element_bytes);
}

void fields(auto& visit, HostRequest& it) {
  visit("action", it.action);
  visit("path", it.file.path);
  visit("snapshot", it.file.snapshot);
  visit("model", it.model);
  visit("peer", it.peer);
  visit("peer_is_reference", it.peer_is_reference);
  visit("workload", it.workload);
  visit("variant", it.variant);
  visit("seed", it.seed);
  visit("model_seed", it.model_seed);
  visit("random_seed", it.random_seed);
  visit("slot", it.slot);
  visit("paired", it.paired);
  visit("timed", it.timed);
  visit("native", it.native);
  visit("language", it.language);
  visit("params", it.params);
  visit("whole_params", it.whole_params);
  visit("changed_params", it.changed_params);
  visit("handover", it.handover);
  visit("arguments", it.arguments);
  visit("address", it.address);
  visit("weights_address", it.weights_address);
  visit("inputs", it.inputs);
  visit("live_inputs", it.live_inputs);
  visit("outputs", it.outputs);
  visit("poison", it.poison);
  visit("call", it.call);
}

void fields(auto& visit, HostAnswer& it) {
  visit("error", it.error);
  visit("error_kind", it.error_kind);
  visit("versions", it.versions);
  visit("inputs", it.inputs);
  visit("outputs", it.outputs);
  visit("shapes_vary", it.shapes_vary);
  visit("written_inputs", it.written_inputs);
  visit("weights_bytes", it.weights_bytes);
  visit("handover", it.handover);
  visit("arithmetic", it.arithmetic);
  visit("warnings", it.warnings);
  visit("lacked_room", it.lacked_room);
  visit("passing", it.passing);
  visit("trivially_right", it.trivially_right);
  visit("arguments", it.arguments);
  visit("free_blocks", it.free_blocks);
  visit("zeroed_outputs", it.zeroed_outputs);
  visit("tally", it.tally);
  visit("reason", it.reason);
  visit("wrong", it.wrong);
  visit("own_kernel", it.own_kernel);
  visit("platform_passes", it.platform_passes);
  visit("answers", it.answers);
  visit("workloads", it.workloads);
  visit("native", it.native);
  visit("starter", it.starter);
}

namespace {

FailureReport reference_failure(const HostRequest& request, const std::string& kind,
                                const std::string& error) {
  if (kind == "skip") return {Verdict::kSkipped, error};
  if (kind == "no_kj_call") return {Verdict::kUnsupported, error};
  if (kind == "problem" || kind == "malformed") return {Verdict::kJudgeError, error};
  if (kind == "memory") {  // the submission may be what holds the memory
    return {.verdict = Verdict::kSkipped,
            .message = "the reference does not fit the device: " + error,
            .unclear = true};
  }
  if (request.model && request.model->is_adjustable && !request.workload.settings.empty())
    return {Verdict::kJudgeError, "the reference fails with the values that were set: " + error};
  return {Verdict::kJudgeError, "the problem is at fault: its reference failed: " + error};
}

FailureReport entry_failure(const std::string& kind, const std::string& error) {
  if (kind == "build") return {Verdict::kCompileError, first_messages(error)};
  const std::map<std::string, Verdict> verdicts{{"import", Verdict::kCompileError},
                                                {"cannot_express", Verdict::kUnsupported},
                                                {"memory", Verdict::kMemoryLimit},
                                                {"not_a_tensor", Verdict::kWrongAnswer},
                                                {"subclass", Verdict::kRuleViolation},
                                                {"problem", Verdict::kJudgeError},
                                                {"skip", Verdict::kSkipped}};
  return {verdicts.contains(kind) ? verdicts.at(kind) : Verdict::kRuntimeError, error};
}

}  // namespace

HostAnswer PythonHost::ask(const HostRequest& request) const {
  auto answer = decode_text<HostAnswer>(host_.ask(compact(encode(request)).c_str()));
  if (!answer.error) return answer;
  throw Failure(party_ == Party::kEntry
                    ? entry_failure(answer.error_kind, *answer.error)
                    : reference_failure(request, answer.error_kind, *answer.error));
}

void PythonHost::call() const {
  if (host_.call() != 0) ask({.action = "last_error"});
}

std::vector<HostTensor> describe_tensors(const std::vector<TensorLayout>& tensors,
                                         const std::vector<Bytes>& places) {
  std::vector<HostTensor> described(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) described[i] = {tensors[i], address_of(places[i])};
  return described;
}

}  // namespace kjudge
