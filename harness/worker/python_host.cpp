#include "worker/python_host.hpp"

#include <fmt/core.h>

#include "protocol/failure.hpp"
#include "record/fields.hpp"
#include "submission/compiler_output.hpp"

namespace kjudge {

void fields(auto& visit, HostTensor& it) {
  visit("name", it.name);
  visit("dtype", it.dtype);
  visit("shape", it.shape);
  visit("strides", it.strides);
  visit("address", it.address);
}

void fields(auto& visit, Block& it) {
  visit("address", it.address);
  visit("size", it.size);
}

void fields(auto& visit, HostAnswer& it) {
  visit("error", it.error);
  visit("error_kind", it.error_kind);
  visit("versions", it.versions);
  visit("inputs", it.inputs);
  visit("outputs", it.outputs);
  visit("exact", it.exact);
  visit("written_inputs", it.written_inputs);
  visit("longest_axis", it.longest_axis);
  visit("free_blocks", it.free_blocks);
  visit("own_kernel", it.own_kernel);
}

void fields(auto& visit, HostRequest& it) {
  visit("action", it.action);
  visit("path", it.path);
  visit("task", it.task);
  visit("mode", it.mode);
  visit("variant", it.variant);
  visit("seed", it.seed);
  visit("slot", it.slot);
  visit("has_rival", it.has_rival);
  visit("of_entry", it.of_entry);
  visit("timed", it.timed);

  visit("params", it.params);
  visit("whole_params", it.whole_params);
  visit("changed_params", it.changed_params);
  visit("inputs", it.inputs);
}

namespace {

Failure failure_of(const std::string& kind, const std::string& error, Party party) {
  if (party == Party::kReference) {
    if (kind == "memory")
      return {Verdict::kSkipped, "the reference does not fit the device: " + error};
    return {Verdict::kJudgeError, "the problem is at fault: its reference failed: " + error};
  }
  if (kind == "build") return {Verdict::kCompileError, first_messages(error)};
  const std::map<std::string, Verdict> verdicts{{"import", Verdict::kCompileError},
                                                {"cannot_express", Verdict::kUnsupported},
                                                {"memory", Verdict::kMemoryLimit},
                                                {"not_a_tensor", Verdict::kWrongAnswer},
                                                {"subclass", Verdict::kRuleViolation}};
  return {verdicts.contains(kind) ? verdicts.at(kind) : Verdict::kRuntimeError, error};
}

}  // namespace

const std::byte* HostTensor::data() const { return reinterpret_bits<const std::byte*>(address); }

TensorSpec HostTensor::spec() const {
  const auto found = std::ranges::find(kDtypeNames, dtype == "bool" ? "uint8" : dtype);
  if (found == kDtypeNames.end() || shape.size() > View::kMostAxes) {
    throw Failure(Verdict::kJudgeError,
                  fmt::format("the problem's {} {}, which the judge cannot take", name,
                              found == kDtypeNames.end() ? "is " + dtype : "has over 16 axes"));
  }
  return {name, shape, static_cast<kj_dtype>(found - kDtypeNames.begin())};
}

HostAnswer PythonHost::ask(const HostRequest& request, Party party) const {
  auto answer = decode_text<HostAnswer>(host_.ask(compact(encode(request)).c_str()));
  if (answer.error) throw failure_of(answer.error_kind, *answer.error, party);
  return answer;
}

void PythonHost::call(Party party) const {
  if (host_.call() != 0) ask({.action = "last_error"}, party);
}

std::vector<HostTensor> describe_tensors(const std::vector<TensorSpec>& specs,
                                         const std::vector<Bytes>& places) {
  std::vector<HostTensor> tensors(specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    tensors[i] = {specs[i].name,
                  std::string(dtype_name(specs[i].dtype)),
                  specs[i].shape,
                  {},
                  reinterpret_bits<int64_t>(places[i].data)};
  }
  return tensors;
}

}  // namespace kjudge
