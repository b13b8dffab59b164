// The message that asks either process for one sample, and its reply, with their JSON fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace kjudge {

/// What a sample times.
enum class Role : int32_t {
  kSubmission,
  kBaseline,
  kFloor,
  kOld,          ///< in a paired timing, the submission that the new one is compared with
  kWorkerFloor,  ///< the floor once more, in the worker, to compare the two processes' timers
};
inline constexpr size_t kRoles = 5;

struct Call {
  Role role = Role::kSubmission;
  int64_t number = 0;   ///< counted from 1 for each role
  uint32_t poison = 0;  ///< the word that unwritten memory holds
};

/// The floating-point work of one call.
struct Arithmetic {
  double flops = 0;
  /// The narrowest type that its products may use: a dtype's name in PyTorch, or "tf32".
  std::string type;
};

struct TakeSample {
  Call call;
  std::string arguments;
  double hold_us = 0;
  std::optional<double> probe_after_us;
  int64_t floor_variant = 0;
};

struct Sample {
  Reading reading;
  std::vector<Shape> shapes;  ///< only of outputs that the callee allocated
  bool strided = false;       ///< whether any of those had to be copied element by element
};

void fields(auto& visit, Call& it) {
  visit("role", it.role);
  visit("number", it.number);
  visit("poison", it.poison);
}

void fields(auto& visit, Arithmetic& it) {
  visit("flops", it.flops);
  visit("type", it.type);
}

void fields(auto& visit, TakeSample& it) {
  visit("call", it.call);
  visit("arguments", it.arguments);
  visit("hold_us", it.hold_us);
  visit("probe_after_us", it.probe_after_us);
  visit("floor_variant", it.floor_variant);
}

void fields(auto& visit, Sample& it) {
  visit("time_us", it.reading.time_us);
  visit("host_us", it.reading.host_us);
  visit("hold_expired", it.reading.hold_expired);
  visit("idle_gap_us", it.reading.idle_gap_us);
  visit("pinned_cache", it.reading.pinned_cache);
  visit("shapes", it.shapes);
  visit("strided", it.strided);
}

}  // namespace kjudge
