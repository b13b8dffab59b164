// The hardware's approximations, each within two roundings.
#pragma once

namespace kjudge::kernels {

/// __expf, less the three instructions that it spends on results below the normal range.
__device__ inline float fast_exp(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * 1.44269504F));
  return result;
}

__device__ inline float fast_inverse(float x) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

}  // namespace kjudge::kernels
