#include "device/cpu/peak.hpp"

#include <algorithm>
#include <array>

#include "kjudge_portable.h"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

/// Independent sums: enough to hide an addition's latency, and few enough for 16 registers.
constexpr size_t kChains = 12;
/// Long enough that waking the threads is lost in it.
constexpr double kRunUs = 1000;
constexpr int kStepsBetweenLooks = 2048;

/// Works until the clock has passed kRunUs, and returns the operations done. The vectors are as
/// wide as the registers, since a compiler splits wider ones through memory.
template <class T, size_t Bytes>
[[gnu::always_inline]] inline double work(const Stopwatch& clock) {
  typedef T Vector __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
  const volatile T unknown = T{1} / 2;
  const Vector half = Vector{} + unknown;
  double steps = 0;
  do {
    Vector sums[kChains];  // NOLINT(modernize-avoid-c-arrays): std::array drops the attribute
    for (Vector& sum : sums) sum = Vector{} + unknown;
    for (int step = 0; step < kStepsBetweenLooks; ++step) {
#pragma GCC unroll 12
      for (Vector& sum : sums) sum = sum * half + half;
    }
    Vector total{};
    for (const Vector& sum : sums) total += sum;
    // Volatile, so that no lane's work is optimised away.
    for (size_t lane = 0; lane < Bytes / sizeof(T); ++lane) {
      [[maybe_unused]] const volatile T kept = total[lane];
    }
    steps += kStepsBetweenLooks;
  } while (clock.microseconds() < kRunUs);
  constexpr size_t kOperationsPerStep = 2 * kChains * Bytes / sizeof(T);
  return steps * kOperationsPerStep;
}

KJ_VECTORISED double work_on(size_t bytes, bool doubles, const Stopwatch& clock) {
  if (bytes == 16) return doubles ? work<double, 16>(clock) : work<float, 16>(clock);
  if (bytes == 32) return doubles ? work<double, 32>(clock) : work<float, 32>(clock);
  return doubles ? work<double, 64>(clock) : work<float, 64>(clock);
}

}  // namespace

double measure_host_peak(std::string_view type) {
  double best = 0;
  // Each width twice, since the scheduler may interrupt one run.
  for (const size_t bytes : std::array<size_t, 6>{16, 32, 64, 16, 32, 64}) {
    const Stopwatch clock;
    double operations = 0;
#pragma omp parallel reduction(+ : operations)
    operations += work_on(bytes, type == "float64", clock);
    best = std::max(best, operations / clock.seconds());
  }
  return best;
}

}  // namespace kjudge
