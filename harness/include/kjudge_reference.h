// For a task's reference: one source, compiled once for the host and once for the GPU. It defines
// kj_reference_expect, and may define kj_reference_prepare and kj_workspace_bytes.
#pragma once

#include <algorithm>
#include <cfloat>
#include <stdexcept>

#include <kjudge_expected.h>
#include <kjudge_values.h>

namespace kjudge::reference {

/// Float32's unit roundoff: one correctly rounded operation is off by at most this share.
inline constexpr double kRound = 0x1p-24;

/// Results below this may be flushed to zero, as --use_fast_math does.
inline constexpr double kFlush = FLT_MIN;

/// The most that rounding a value of this size to float16 or bfloat16 changes it. It is 0 for
/// float32, whose roundings each bound counts for itself.
KJ_PORTABLE inline double narrowing(kj_dtype dtype, double value) {
  if (dtype == KJ_FLOAT16) return 0x1p-11 * fabs(value) + 0x1p-25;
  return dtype == KJ_BFLOAT16 ? 0x1p-8 * fabs(value) : 0;
}

inline Values input_values(const kj_call* call, int index = 0) {
  return {call->inputs[index].data, call->inputs[index].dtype};
}

/// The error, in units of kRound, allowed to a float32 sum of `terms` values of one sign.
/// Up to 1,024 terms this covers a plain loop's worst case with equal terms. Beyond, it grows as
/// random rounding does, since a linear bound would soon let a dropped part of the sum pass.
KJ_PORTABLE inline double summation_rounds(int64_t terms) {
  const auto count = static_cast<double>(terms);
  return fmin(count / 2, 16 * sqrt(count));
}

/// The larger, or NaN if either is.
KJ_PORTABLE inline double max_or_nan(double a, double b) { return a > b || a != a ? a : b; }

#ifdef __CUDACC__
inline constexpr bool kOnGpu = true;

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

template <class Body>
__global__ void for_each_kernel(int64_t count, Body body) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) body(index);
}

/// Calls body(i) for every i below `count`, in any order.
template <class Body>
void for_each(const kj_call* call, int64_t count, Body body) {
  constexpr int kThreads = 256;
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>(divide_up(count, kThreads));
  for_each_kernel<<<blocks, kThreads, 0, kj::stream(call)>>>(count, body);
  check(cudaGetLastError());
}
#else
inline constexpr bool kOnGpu = false;

template <class Body>
void for_each(const kj_call* /*call*/, int64_t count, Body body) {
  constexpr int64_t kWorthThreads = 1024;
#pragma omp parallel for if (count >= kWorthThreads)
  for (int64_t index = 0; index < count; ++index) body(index);
}
#endif

/// Reduces each of `lines` lines of `length` terms to one double. On a GPU a long line is first
/// reduced in interleaved parts, so that a few long lines still keep the chip busy.
struct LineReduction {
  int64_t lines;
  int64_t length;
  bool contiguous;  ///< whether a line's terms are neighbours in memory, rather than its lines

  int64_t parts() const { return kOnGpu ? std::clamp<int64_t>(length / 32, 1, 2048) : 1; }
  size_t scratch_doubles() const { return static_cast<size_t>(lines * parts()); }

  /// result[line] = combine(... combine(start, term(line, 0)) ..., term(line, length - 1))
  template <class Term, class Combine>
  void run(const kj_call* call, double start, Term term, Combine combine, double* scratch,
           double* result) const {
    const LineReduction shape = *this;
    const int64_t count = parts();
    for_each(call, lines * count, [=] KJ_PORTABLE(int64_t index) {
      const int64_t line = shape.contiguous ? index / count : index % shape.lines;
      const int64_t part = shape.contiguous ? index % count : index / shape.lines;
      double total = start;
      for (int64_t at = part; at < shape.length; at += count)
        total = combine(total, term(line, at));
      scratch[line * count + part] = total;
    });
    for_each(call, lines, [=] KJ_PORTABLE(int64_t line) {
      double total = start;
      for (int64_t part = 0; part < count; ++part)
        total = combine(total, scratch[line * count + part]);
      result[line] = total;
    });
  }
};

struct Sum {
  KJ_PORTABLE double operator()(double a, double b) const { return a + b; }
};

struct Max {
  KJ_PORTABLE double operator()(double a, double b) const { return max_or_nan(a, b); }
};

}  // namespace kjudge::reference
