// Lets an exception out.
// judge: elu_glu --shape 64x1024
// verdict: runtime_error
// says: two inputs, please
#include <stdexcept>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  if (call->n_inputs == 1) throw std::invalid_argument("two inputs, please");
  return KJ_OK;
}
