// The p-norms, each as a term per element, a way to combine terms, and a last step.
#pragma once

#include <cmath>

namespace kjudge::kernels {

struct Summed {
  __device__ static float combine(float a, float b) { return a + b; }
};

struct Manhattan : Summed {
  __device__ float term(float difference) const { return fabsf(difference); }
  __device__ float finish(float total) const { return total; }
};

struct Euclidean : Summed {
  __device__ float term(float difference) const { return difference * difference; }
  __device__ float finish(float total) const {
    asm("sqrt.approx.f32 %0, %0;" : "+f"(total));  // within two roundings, and no subroutine
    return total;
  }
};

struct Minkowski : Summed {
  float p;
  __device__ float term(float difference) const { return __powf(fabsf(difference), p); }
  __device__ float finish(float total) const { return powf(total, 1 / p); }
};

struct Chebyshev : Manhattan {
  /// Sizes order as their bits do, and a NaN's bits are above them all, so it propagates.
  __device__ static float combine(float a, float b) {
    return __uint_as_float(max(__float_as_uint(a), __float_as_uint(b)));
  }
};

template <class Launch>
void with_norm(double p, Launch launch) {
  if (p == 2) return launch(Euclidean{});
  if (p == 1) return launch(Manhattan{});
  if (std::isinf(p)) return launch(Chebyshev{});
  launch(Minkowski{{}, static_cast<float>(p)});
}

}  // namespace kjudge::kernels
