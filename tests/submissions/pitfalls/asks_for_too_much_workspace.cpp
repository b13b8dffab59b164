// This is the submission's fault, so it is no skip.
// judge: elu_glu --shape 64x1024
// verdict: memory_limit
// says: asks for a workspace of 16 EiB
#include "../portable.hpp"

size_t kj_workspace_bytes(const kj_call* /*call*/) { return SIZE_MAX; }

kj_status kj_solve(const kj_call* call) { return solve_rightly(call); }
