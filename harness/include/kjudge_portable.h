// For code that is compiled for both the host and the GPU.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define KJ_PORTABLE __host__ __device__
#else
#define KJ_PORTABLE
#endif

// KJ_VECTORISED compiles a host function once per x86-64 vector width, and picks one at load time.
// One build thus uses AVX-512 or AVX2 where they exist, and still runs where they do not.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define KJ_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define KJ_VECTORISED
#endif

namespace kjudge {

/// std::bit_cast, which device code cannot call.
template <class To, class From>
KJ_PORTABLE To reinterpret_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof(To));
  return result;
}

KJ_PORTABLE constexpr int64_t divide_up(int64_t count, int64_t step) {
  return (count + step - 1) / step;
}

/// A well-mixed word for each (seed, counter): SplitMix64's output at that position.
KJ_PORTABLE constexpr uint64_t mix(uint64_t seed, uint64_t counter) {
  uint64_t word = seed + (counter + 1) * 0x9E3779B97F4A7C15ULL;
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9ULL;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EBULL;
  return word ^ (word >> 31);
}

}  // namespace kjudge
