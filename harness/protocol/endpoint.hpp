// The checker or the worker, as the parent sees it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "protocol/messages.hpp"

namespace kjudge {

class Endpoint {
 public:
  virtual ~Endpoint() = default;

  /// `socket` is for the messages that come with one. Throws Failure, or Interrupted.
  virtual Reply ask(const Message& message, Descriptor socket = {}) = 0;
  /// None of its threads runs until it is next asked.
  virtual void pause() {}
  /// The processes that answer for it, if it is not in this one.
  virtual std::vector<pid_t> process_ids() const { return {}; }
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
