// Hopper's wgmma: a warpgroup adds a product of 64 x 16 by 16 x Columns halves to float sums in
// its registers, 16 rows to a warp. It runs in the background:
//
//   begin_products(sums); multiply(...); multiply(...); commit_products();
//   ... other work, which leaves the sums and the operands alone ...
//   wait_for_products<0>(sums);
#pragma once

#include "cuda/common/fragment.cuh"
#include "cuda/common/panel.hpp"

namespace kjudge::kernels {

/// How wgmma finds an operand in shared memory. Bits 0 to 13 hold its address, 16 to 29 the step to
/// the next panel and 32 to 45 the step to the next eight rows, all in units of 16 bytes. Bit 62
/// chooses the 128-byte swizzle.
struct Descriptor {
  uint32_t low;

  /// `panel_bytes` matters only where one instruction reads from several panels.
  __device__ static Descriptor of(uint32_t address, int panel_bytes = kVectorBytes) {
    constexpr uint32_t kWithinBlock = 0x3FFFF;  // higher bits tell a cluster's blocks apart
    return {(address & kWithinBlock) / kVectorBytes | panel_bytes / kVectorBytes << 16};
  }
  __device__ Descriptor operator+(int bytes) const { return {low + bytes / kVectorBytes}; }
  __device__ uint64_t bits() const {
    return uint64_t{1} << 62 | uint64_t{kSwizzleBytes / kVectorBytes} << 32 | low;
  }
};

/// Emits nothing, but keeps the compiler from moving a use of the sums across this point. It cannot
/// know that wgmma writes them long after the instruction has issued.
template <int Columns>
__device__ void pin(Fragment<Columns>& sums) {
#pragma unroll
  for (int i = 0; i < sums.kSize; ++i) asm volatile("" : "+f"(sums.at[i]));
}

__device__ inline void pin(Operand& a) {
  asm volatile("" : "+r"(a.pairs[0]), "+r"(a.pairs[1]), "+r"(a.pairs[2]), "+r"(a.pairs[3]));
}

/// Orders earlier accesses to registers before the products that follow.
template <int Columns>
__device__ void begin_products(Fragment<Columns>& sums) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Makes one group of the products since the last call.
__device__ inline void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits for all groups but the last `Pending`.
template <int Pending>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// The same, before a use of the sums that those groups wrote.
template <int Pending, int Columns>
__device__ void wait_for_products(Fragment<Columns>& sums) {
  wait_for_products<Pending>();
  pin(sums);
}

// PTX wants every register of the sums named, and only a macro can write an asm's operands.
// clang-format off
#define KJ_NAMES_64 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define KJ_NAMES_128 KJ_NAMES_64 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define KJ_NAMES_192 KJ_NAMES_128 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define KJ_NAMES_256 KJ_NAMES_192 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define KJ_4(i) "+f"(sums.at[i]), "+f"(sums.at[i + 1]), "+f"(sums.at[i + 2]), "+f"(sums.at[i + 3])
#define KJ_16(i) KJ_4(i), KJ_4(i + 4), KJ_4(i + 8), KJ_4(i + 12)
#define KJ_SUMS_64 KJ_16(0), KJ_16(16)
#define KJ_SUMS_128 KJ_SUMS_64, KJ_16(32), KJ_16(48)
#define KJ_SUMS_192 KJ_SUMS_128, KJ_16(64), KJ_16(80)
#define KJ_SUMS_256 KJ_SUMS_192, KJ_16(96), KJ_16(112)
#define KJ_PAIRS "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3])
#define KJ_TYPED_WGMMA(N, TYPE, ADD, OPERANDS, ...)                                   \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, " ADD ", 0;"                       \
               "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." TYPE "." TYPE        \
               " {" KJ_NAMES_##N "}, " OPERANDS "; }" : KJ_SUMS_##N : __VA_ARGS__)
#define KJ_WGMMA(N, ...)                                                              \
  if constexpr (Columns == N && std::is_same_v<T, kj::float16>)                       \
    KJ_TYPED_WGMMA(N, "f16", __VA_ARGS__);                                            \
  else if constexpr (Columns == N)                                                    \
    KJ_TYPED_WGMMA(N, "bf16", __VA_ARGS__)
// clang-format on

/// sums = (add ? sums : 0) + a * transpose(b). The rows of both run along the 16 terms.
template <class T, int Columns>
__device__ void multiply_transposed(Fragment<Columns>& sums, Descriptor a, Descriptor b, int add) {
  static_assert(Columns % 64 == 0 && Columns <= 256);
  KJ_WGMMA(64, "%34", "%32, %33, add, 1, 1, 0, 0", "l"(a.bits()), "l"(b.bits()), "r"(add));
  KJ_WGMMA(128, "%66", "%64, %65, add, 1, 1, 0, 0", "l"(a.bits()), "l"(b.bits()), "r"(add));
  KJ_WGMMA(192, "%98", "%96, %97, add, 1, 1, 0, 0", "l"(a.bits()), "l"(b.bits()), "r"(add));
  KJ_WGMMA(256, "%130", "%128, %129, add, 1, 1, 0, 0", "l"(a.bits()), "l"(b.bits()), "r"(add));
}

/// The same, where a is in registers.
template <class T, int Columns>
__device__ void multiply_transposed(Fragment<Columns>& sums, const Operand& a, Descriptor b,
                                    int add) {
  static_assert(Columns % 64 == 0 && Columns <= 256);
  KJ_WGMMA(64, "%37", "{%32, %33, %34, %35}, %36, add, 1, 1, 0", KJ_PAIRS, "l"(b.bits()), "r"(add));
  KJ_WGMMA(128, "%69", "{%64, %65, %66, %67}, %68, add, 1, 1, 0", KJ_PAIRS, "l"(b.bits()),
           "r"(add));
  KJ_WGMMA(192, "%101", "{%96, %97, %98, %99}, %100, add, 1, 1, 0", KJ_PAIRS, "l"(b.bits()),
           "r"(add));
  KJ_WGMMA(256, "%133", "{%128, %129, %130, %131}, %132, add, 1, 1, 0", KJ_PAIRS, "l"(b.bits()),
           "r"(add));
}

/// sums += a * b, where a is in registers and b has a row for each of the 16 terms.
template <class T, int Columns>
__device__ void multiply(Fragment<Columns>& sums, const Operand& a, Descriptor b) {
  static_assert(Columns == 64 || Columns == 128);
  KJ_WGMMA(64, "1", "{%32, %33, %34, %35}, %36, add, 1, 1, 1", KJ_PAIRS, "l"(b.bits()));
  KJ_WGMMA(128, "1", "{%64, %65, %66, %67}, %68, add, 1, 1, 1", KJ_PAIRS, "l"(b.bits()));
}

}  // namespace kjudge::kernels
