#include "worker/server.hpp"

#include <fmt/core.h>

#include "device/host_info.hpp"
#include "support/errors.hpp"

namespace kjudge {
namespace {

/// Of the exception that is being handled.
FailureReport report_exception(Party party) {
  const bool of_entry = party == Party::kEntry;
  const Verdict at_fault = of_entry ? Verdict::kRuntimeError : Verdict::kJudgeError;
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.report;
  } catch (const CannotShare& error) {
    return {.message = fmt::format("the tensors cannot be shared: {}", error.what()),
            .cannot_share = true};
  } catch (const LaunchError& error) {
    return {.verdict = at_fault,
            .message = fmt::format("a launch or another CUDA call failed: {}", error.what())};
  } catch (const DeviceFault& error) {
    return {.verdict = at_fault,
            .message = fmt::format("the GPU reported: {}", error.what()),
            .unclear = true};
  } catch (const OutOfMemory& error) {
    return {.verdict = of_entry ? Verdict::kMemoryLimit : Verdict::kSkipped,
            .message = fmt::format("the device has no memory left for the case: {}", error.what()),
            .unclear = true};
  } catch (const std::exception& error) {
    return {.message = error.what()};
  }
}

}  // namespace

Server::Server(const std::string& device, const kjudge_host* host, Party party)
    : device_(open_device(device)), party_(party) {
  if (host != nullptr) python_.emplace(*host, party);
}

const PythonHost& Server::python() const {
  if (!python_) throw MachineError("this process has no Python");
  return *python_;
}

Environment Server::environment() const {
  Environment environment = device_->environment();
  const Environment host = host_environment();
  environment.host_cpu = host.host_cpu;
  environment.system = host.system;
  if (python_) environment.pytorch = python_->ask({.action = "versions"}).versions;
  return environment;
}

bool Server::device_answers() const {
  try {
    device_->wait_idle();
    return true;
  } catch (const DeviceFault&) {
    return false;
  }
}

Reply Server::ask(const Message& message, Descriptor socket) {
  try {
    return answer(message, std::move(socket));
  } catch (const std::exception&) {
    FailureReport report = report_exception(party_);
    report.broken = !device_answers();
    throw Failure(std::move(report));
  }
}

}  // namespace kjudge
