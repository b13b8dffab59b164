// Division by a number that is known before the launch, as a multiplication and a shift.
#pragma once

#include <cstdint>

#include <kjudge_portable.h>

namespace kjudge::kernels {

/// Index is uint32_t or uint64_t. Exact for dividends and divisors whose top bit is clear.
template <class Index>
class Divider {
 public:
  explicit Divider(int64_t divisor) : divisor_(static_cast<Index>(divisor)) {
    while ((Index{1} << shift_) < divisor_) ++shift_;
    const Wide excess = (Wide{1} << shift_) - divisor_;
    multiplier_ = static_cast<Index>((excess << kBits) / divisor_ + 1);
  }

  KJ_PORTABLE Index divisor() const { return divisor_; }
  KJ_PORTABLE Index quotient(Index dividend) const {
    return (high_product(dividend, multiplier_) + dividend) >> shift_;
  }

 private:
  using Wide = __uint128_t;
  static constexpr int kBits = 8 * sizeof(Index);

  KJ_PORTABLE static Index high_product(Index a, Index b) {
#ifdef __CUDA_ARCH__
    if constexpr (kBits == 32) {
      return __umulhi(a, b);
    } else {
      return __umul64hi(a, b);
    }
#else
    return static_cast<Index>(Wide{a} * b >> kBits);
#endif
  }

  Index divisor_;
  Index multiplier_ = 0;
  int shift_ = 0;
};

}  // namespace kjudge::kernels
