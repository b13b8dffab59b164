// What a reference says of one output element, and the interface of a reference module.
#pragma once

#include <kjudge.h>

#include <cmath>

#include <kjudge_portable.h>

namespace kjudge {

struct alignas(16) Expected {
  double value;
  double bound;  ///< the largest accepted |got - value|, or one of the marks below

  static constexpr double kExactBits = -1;
  static constexpr double kUndefined = -2;

  /// The element must have these very bits, which a double could not carry for every NaN.
  KJ_PORTABLE static Expected exactly(uint64_t bits) {
    return {reinterpret_bits<double>(bits), kExactBits};
  }

  /// The inputs lie outside the contract, so that no answer is right or wrong.
  KJ_PORTABLE static Expected undefined() { return {NAN, kUndefined}; }
};

/// A config's own bound: scale * (the task's bound) + atol + rtol * |expected|.
struct Tolerance {
  double scale = 1;
  double rtol = 0;
  double atol = 0;
};

}  // namespace kjudge

// A reference module gets the inputs of a kj_call, with null output pointers. It may also define
// kj_workspace_bytes. Both functions queue their work on the call's stream, and may throw.
extern "C" {

/// Optional. Runs once per set of inputs, and keeps what it finds in the workspace.
KJ_EXPORT void kj_reference_prepare(const kj_call* call);

/// Fills `expected`, in device memory, for `count` elements of one output from index `first`.
KJ_EXPORT void kj_reference_expect(const kj_call* call, int32_t output, int64_t first,
                                   int64_t count, kjudge::Expected* expected);
}
