// y = (x - median) / (Q3 - Q1 + eps) * sigmoid(x), with exact quartiles of the whole tensor.
//
// One pass counts the values by their leading bits, which places each quartile in a narrow bin. A
// second gathers those few bins, and selection finishes on them. A third applies the gate.
#include <kjudge_dtypes.h>

#include <array>
#include <atomic>
#include <cmath>

#include "cpu/simd.hpp"

namespace kjudge::kernels {
namespace {

/// The sign, the exponent and four bits of the fraction: a thread's counts still fit in L1.
constexpr int kBinBits = 13;
constexpr size_t kBins = size_t{1} << kBinBits;
/// The bins at either end that hold infinities and NaNs.
constexpr size_t kNonFiniteBins = 16;
/// Large pieces, since each ends by adding all its counts to the total.
constexpr int64_t kCountingPiece = 8 * kPiece;

using Histogram = std::array<int64_t, kBins>;

/// Bins order as the values in them do.
size_t bin_of(float value) {
  const auto bits = std::bit_cast<int32_t>(value);
  return static_cast<uint32_t>(bits ^ ((bits >> 31) | INT32_MIN)) >> (32 - kBinBits);
}

template <class T>
Histogram count_bins(const T* x, int64_t n) {
  Histogram total{};
  in_pieces(n, kCountingPiece, n, [&](int64_t begin, int64_t end) {
    std::array<uint32_t, kBins> counts{};
    for (int64_t i = begin; i < end; ++i) ++counts[bin_of(x[i])];
#pragma omp critical
    for (size_t bin = 0; bin < kBins; ++bin) total[bin] += counts[bin];
  });
  return total;
}

/// Copies the values in the wanted bins, in no particular order, and returns how many they are.
template <class T>
int64_t gather(const T* x, int64_t n, const std::array<bool, kBins>& wanted, float* gathered) {
  std::atomic<int64_t> size = 0;
  in_pieces(n, kPiece, n, [&](int64_t begin, int64_t end) {
    std::array<float, kPiece> found;
    size_t count = 0;
    for (int64_t i = begin; i < end; ++i) {  // without a branch, which could not be predicted
      found[count] = x[i];
      count += static_cast<size_t>(wanted[bin_of(x[i])]);
    }
    std::copy_n(found.begin(), count, gathered + size.fetch_add(static_cast<int64_t>(count)));
  });
  return size;
}

/// Q1, the median and Q3.
template <class T>
std::array<float, 3> find_quartiles(const T* x, int64_t n, float* scratch) {
  const Histogram counts = count_bins(x, n);
  for (size_t bin = 0; bin < kNonFiniteBins; ++bin) {
    if (counts[bin] + counts[kBins - 1 - bin] != 0) return {NAN, NAN, NAN};
  }
  // Quartile k is the mean of ranks floor((kn - 1) / 4) and floor(kn / 4), which may be one rank.
  std::array<int64_t, 6> ranks{};
  std::array<bool, kBins> wanted{};
  size_t bin = 0;
  int64_t below = 0;
  int64_t left_out = 0;
  for (int64_t i = 0; i < 6; ++i) {
    const int64_t rank = ((i / 2 + 1) * n - 1 + i % 2) / 4;
    for (; below + counts[bin] <= rank; below += counts[bin++])
      left_out += wanted[bin] ? 0 : counts[bin];
    wanted[bin] = true;
    ranks[static_cast<size_t>(i)] = rank - left_out;
  }
  const int64_t size = gather(x, n, wanted, scratch);
  std::array<float, 3> quartiles{};
  int64_t settled = 0;
  for (size_t i = 0; i < ranks.size(); ++i) {
    if (ranks[i] >= settled)
      std::nth_element(scratch + settled, scratch + ranks[i], scratch + size);
    settled = ranks[i] + 1;
    quartiles[i / 2] += scratch[ranks[i]] / 2;
  }
  return quartiles;
}

template <class T>
KJ_VECTORISED void gate_range(const T* x, T* y, int64_t begin, int64_t end, float median,
                              float inverse_spread) {
#pragma omp simd
  for (int64_t i = begin; i < end; ++i) {
    const float value = x[i];
    const float decay = exp_nonpositive(-std::abs(value));
    y[i] = (value - median) * inverse_spread * ((value > 0 ? 1 : decay) / (1 + decay));
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  const T* x = kj::input<T>(call);
  const int64_t n = kj_elements(call->inputs);
  if (n == 0) return KJ_OK;
  const std::array<float, 3> quartiles = find_quartiles(x, n, static_cast<float*>(call->workspace));
  const float inverse_spread =
      1 / (quartiles[2] - quartiles[0] + static_cast<float>(call->params[0]));
  in_pieces(n, kPiece, n, [&](int64_t begin, int64_t end) {
    gate_range(x, kj::output<T>(call), begin, end, quartiles[1], inverse_spread);
  });
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

size_t kj_workspace_bytes(const kj_call* call) {
  return static_cast<size_t>(kj_elements(call->inputs)) * sizeof(float);
}

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
