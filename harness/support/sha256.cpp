#include "support/sha256.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace kjudge {
namespace {

constexpr size_t kBlockBytes = 64;
using State = std::array<uint32_t, 8>;

/// The standard's constants: the first 32 bits of the fractions of roots of the first primes.
template <size_t Count>
std::array<uint32_t, Count> prime_root_fractions(double (*root)(double)) {
  std::array<uint32_t, Count> words{};
  size_t found = 0;
  for (int number = 2; found < Count; ++number) {
    int divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor < number) continue;
    words[found++] = static_cast<uint32_t>(std::fmod(root(number), 1.0) * 0x1p32);
  }
  return words;
}

void absorb(State& state, std::string_view block) {
  static const auto kRoundConstants =
      prime_root_fractions<64>([](double x) { return std::cbrt(x); });
  using std::rotr;
  std::array<uint32_t, 64> schedule{};
  for (size_t i = 0; i < kBlockBytes; ++i) {
    schedule[i / 4] = schedule[i / 4] << 8 | static_cast<unsigned char>(block[i]);
  }
  for (size_t i = 16; i < schedule.size(); ++i) {
    const uint32_t early = schedule[i - 15];
    const uint32_t late = schedule[i - 2];
    schedule[i] = schedule[i - 16] + (rotr(early, 7) ^ rotr(early, 18) ^ early >> 3) +
                  schedule[i - 7] + (rotr(late, 17) ^ rotr(late, 19) ^ late >> 10);
  }
  State working = state;
  for (size_t i = 0; i < schedule.size(); ++i) {
    const auto [a, b, c, d, e, f, g, h] = working;
    const uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                           kRoundConstants[i] + schedule[i];
    const uint32_t second =
        (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    working = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += working[i];
}

}  // namespace

std::string sha256(std::string_view bytes) {
  State state = prime_root_fractions<8>([](double x) { return std::sqrt(x); });
  const uint64_t length_bits = uint64_t{8} * bytes.size();
  for (; bytes.size() >= kBlockBytes; bytes.remove_prefix(kBlockBytes)) absorb(state, bytes);

  std::string tail = std::string(bytes) + '\x80';
  while ((tail.size() + 8) % kBlockBytes != 0) tail += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) tail += static_cast<char>(length_bits >> shift);
  for (size_t at = 0; at < tail.size(); at += kBlockBytes) {
    absorb(state, std::string_view(tail).substr(at));
  }

  std::string digest;
  for (const uint32_t word : state) digest += fmt::format("{:08x}", word);
  return digest;
}

}  // namespace kjudge
