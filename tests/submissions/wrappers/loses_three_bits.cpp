// The float16 or bfloat16 kernel in the file -DKERNEL, with its results three bits coarser. Where
// those are float32, their upper halves, which are bfloat16, lose the bits.
#include "../portable.hpp"

#define kj_solve solve_finely
#include KERNEL
#undef kj_solve

kj_status kj_solve(const kj_call* call) {
  const kj_status status = solve_finely(call);
  auto* y = kj::output<uint16_t>(call);
  const bool is_float32 = call->outputs[0].dtype == KJ_FLOAT32;
  each(call, kj_elements(call->outputs), [=] ON_DEVICE(int64_t element) {
    const int64_t i = is_float32 ? 2 * element + 1 : element;
    if ((y[i] & 0x7FFF) < 0x7000) y[i] = static_cast<uint16_t>((y[i] + 4) & ~7);
  });
  return status;
}
