// The message that asks either process for one sample, and its reply, with their JSON fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "problem/tensor.hpp"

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

/// What a sample measures.
enum class Measure : int32_t {
  kDevice,   ///< the device's time for the call
  kWall,     ///< the host's time from the call to its completion, on an idle device
  kKernels,  ///< no time, but the kernels that the call launches
};

struct TakeSample {
  Call call;
  std::string arguments;
  double hold_us = 0;
  std::optional<double> probe_after_us;
  int64_t floor_variant = 0;
  Measure measure = Measure::kDevice;
  /// For the floor: in place of a time, the device's peak for products of this type.
  std::optional<std::string> peak_of;
};

struct Sample {
  Reading reading;
  std::vector<Shape> shapes;   ///< only of outputs that the callee allocated
  bool strided = false;        ///< whether any of those had to be copied element by element
  std::optional<double> peak;  ///< in operations a second
  std::optional<KernelTrace> trace;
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
  visit("measure", it.measure);
  visit("peak_of", it.peak_of);
}

void fields(auto& visit, Sample& it) {
  visit("time_us", it.reading.time_us);
  visit("host_us", it.reading.host_us);
  visit("hold_expired", it.reading.hold_expired);
  visit("idle_gap_us", it.reading.idle_gap_us);
  visit("pinned_cache", it.reading.pinned_cache);
  visit("shapes", it.shapes);
  visit("strided", it.strided);
  visit("peak", it.peak);
  visit("trace", it.trace);
}

}  // namespace kjudge
