#include "protocol/messages.hpp"

#include "record/fields.hpp"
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
}

void fields(auto& visit, ModelReference& it) {
  visit("path", it.path);
  visit("mode", it.mode);
}

void fields(auto& visit, AddedTask& it) {
  visit("contract", it.contract);
  visit("reference", it.reference);
  visit("baseline", it.baseline);
}

void fields(auto& visit, CaseJob& it) {
  visit("added", it.added);
  visit("reference", it.reference);
  visit("find_own_kernel", it.find_own_kernel);
  visit("task", it.task);
  visit("spec", it.spec);
  visit("run_seed", it.run_seed);
  visit("timed", it.timed);
  visit("least_calls", it.least_calls);
  visit("timeout_s", it.timeout_s);
  visit("under_tool", it.under_tool);
  visit("samples", it.samples);
  visit("role", it.role);
  visit("duel_precision", it.duel_precision);
}

void fields(auto& visit, Request& it) {
  visit("load", it.load);
  visit("job", it.job);
}

void fields(auto& visit, CaseOutcome& it) {
  visit("result", it.result);
  visit("tainted", it.tainted);
  visit("unclear", it.unclear);
  visit("calls", it.calls);
  visit("of_rival", it.of_rival);
  visit("own_kernel", it.own_kernel);
}

void fields(auto& visit, Reply& it) {
  visit("error", it.error);
  visit("environment", it.environment);
  visit("reserved_bytes", it.reserved_bytes);
  visit("outcome", it.outcome);
  visit("load_failure", it.load_failure);
  visit("building", it.building);
}

std::string format_message(const Request& request) { return compact(encode(request)); }
std::string format_message(const Reply& reply) { return compact(encode(reply)); }
Request parse_request(std::string_view line) { return decode_text<Request>(line); }
Reply parse_reply(std::string_view line) { return decode_text<Reply>(line); }

}  // namespace kjudge
