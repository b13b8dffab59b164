// channel_shuffle with one plausible fault, chosen at run time.
#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kPlainCopy,
  kInverseShuffle,
  kIgnoredGroups,
  kGroupsByMask,
  kFirstImageOnly,
  kSquarePlanes,
  kDroppedPlaneTail,
  kAtMost65535Channels,
  kAtMost65535Images,
  kLostSignOfZero,
  kFlushedDenormals,
  kHalfPrecision,
};

ON_DEVICE float carry(float value) {
  if (has(kLostSignOfZero) && value == 0) return 0;
  if (has(kFlushedDenormals) && fabsf(value) < 0x1p-126F) return copysignf(0, value);
  return has(kHalfPrecision) ? to_half(value) : value;
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const int64_t count = kj_elements(call->inputs);
  if (count == 0) return KJ_OK;
  const float* x = kj::input(call);
  float* y = kj::output(call);
  const int64_t* shape = call->inputs[0].shape;
  const int64_t channels = shape[1];
  const int64_t plane = shape[2] * shape[3];
  const int64_t covered = has(kSquarePlanes) ? shape[2] * shape[2] : plane;
  auto groups = static_cast<int64_t>(call->params[0]);
  if (has(kPlainCopy)) groups = 1;
  if (has(kInverseShuffle)) groups = channels / groups;
  if (has(kIgnoredGroups) && channels % 4 == 0) groups = 4;
  return each(call, count, [=] ON_DEVICE(int64_t i) {
    const int64_t image = i / plane / channels;
    const int64_t to = i / plane % channels;
    if (i % plane >= covered) return;
    if (has(kDroppedPlaneTail) && plane > 4 && i % plane >= plane / 4 * 4) return;
    if (has(kAtMost65535Channels) && to >= 65535) return;
    if (has(kAtMost65535Images) && image >= 65535) return;
    const int64_t group = has(kGroupsByMask) ? to & (groups - 1) : to % groups;
    const int64_t from = group * (channels / groups) + to / groups;
    y[i] = carry(x[((has(kFirstImageOnly) ? 0 : image) * channels + from) * plane + i % plane]);
  });
}
