// The checker or the worker, as the parent sees it.
#pragma once

#include <cstdint>
#include <optional>

#include "protocol/messages.hpp"

namespace kjudge {

class Endpoint {
 public:
  virtual ~Endpoint() = default;

  /// `socket` is for the messages that come with one. Throws Failure, or Interrupted.
  virtual Reply ask(const Message& message, Descriptor socket = {}) = 0;
  /// While it is paused, none of its threads runs.
  virtual void set_paused(bool /*paused*/) {}
  /// The host memory that it may use for the case, beyond its limit.
  virtual void reserve(int64_t /*bytes*/) {}
};

/// The field of a reply that was asked for. Throws Failure if a submission has garbled the reply.
template <class T>
T required(std::optional<T> field) {
  if (field) return std::move(*field);
  throw Failure({.verdict = Verdict::kRuntimeError,
                 .message = "it garbled the worker's answer to the judge",
                 .unclear = true});
}

}  // namespace kjudge
