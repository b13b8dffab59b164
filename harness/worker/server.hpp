// What the checker's process and the worker's have in common: a device, and perhaps Python.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "protocol/endpoint.hpp"
#include "worker/python_host.hpp"

namespace kjudge {

class Server : public Endpoint {
 public:
  /// `host` is null unless Python hosts the process. Throws MachineError if the device cannot be
  /// used.
  Server(const std::string& device, const kjudge_host* host, Party party);

  Environment environment() const;
  /// Whatever goes wrong becomes a Failure.
  Reply ask(const Message& message, Descriptor socket = {}) final;

 protected:
  virtual Reply answer(const Message& message, Descriptor socket) = 0;

  Device& device() const { return *device_; }
  bool has_python() const { return python_.has_value(); }
  const PythonHost& python() const;

 private:
  bool device_answers() const;

  std::unique_ptr<Device> device_;
  Party party_;
  std::optional<PythonHost> python_;
};

}  // namespace kjudge
