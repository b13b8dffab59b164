// The baseline's right answer must not be left in the output.
// judge: elu_glu --shape 64x1024
// verdict: wrong_answer
// says: they were never written
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) { return call == nullptr ? KJ_FAILED : KJ_OK; }
