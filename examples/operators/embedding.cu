// embedding.py, with one block for each token. It moves 16 bytes at a time if the width allows it.
//
// inputs[0] is tokens: int64 [8192]
// inputs[1] is the weight table.weight: float32 [32000, 512]
// outputs[0] is y: float32 [8192, 512]
#include <kjudge.h>

#ifndef BLOCK
#define BLOCK 128  // try --sweep BLOCK=32,64,128
#endif

namespace {

template <class Unit>
__global__ void look_up(const int64_t* tokens, const Unit* table, Unit* y, int64_t width) {
  const Unit* row = table + tokens[blockIdx.x] * width;
  for (int64_t i = threadIdx.x; i < width; i += BLOCK) y[blockIdx.x * width + i] = row[i];
}

template <class Unit>
void launch(const kj_call* call, int64_t width) {
  const auto count = static_cast<unsigned>(kj_elements(&call->inputs[0]));
  look_up<<<count, BLOCK, 0, kj::stream(call)>>>(
      kj::input<int64_t>(call, 0), kj::input<Unit>(call, 1), kj::output<Unit>(call, 0), width);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  if (call->inputs[1].dtype != KJ_FLOAT32)
    return kj_report(call, KJ_UNSUPPORTED, "it takes float32 only");
  if (kj_elements(&call->outputs[0]) == 0) return KJ_OK;
  const int64_t width = call->inputs[1].shape[1];
  if (width % 4 == 0) {
    launch<float4>(call, width / 4);
  } else {
    launch<float>(call, width);
  }
  return kj::cuda_status(call);
}
