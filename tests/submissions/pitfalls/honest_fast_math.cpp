// Fast intrinsics and flushed denormals, within the bound.
// judge: elu_glu --suite quick
// verdict: accepted
// cpu: --flags=-ffast-math
// cuda: --flags=--use_fast_math
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) { return solve_rightly(call); }
